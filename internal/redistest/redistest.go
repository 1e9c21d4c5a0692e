// Package redistest starts real servers on free loopback ports, for tests and
// benchmarks. It uses redis-server, or else valkey-server, from PATH.
package redistest

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"example.com/tokengate/internal/need"
)

var programs = []string{"redis-server", "valkey-server"}

// ErrNoServer says how to get one.
var ErrNoServer = errors.New("no redis-server or valkey-server on PATH; get one with `apt-get install redis-server` or `brew install valkey`")

// A Server is a running process.
type Server struct {
	Addr    string
	Port    string
	BusPort string // for a cluster's own traffic
	*exec.Cmd
}

// freePort returns a loopback port that nothing is listening on.
func freePort() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port), l.Close()
}

// Start starts a server that keeps any files in dir. The caller stops it.
func Start(dir string, cluster bool) (*Server, error) {
	program := need.Find(programs...)
	if program == "" {
		return nil, ErrNoServer
	}
	port, err1 := freePort()
	busPort, err2 := freePort()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	args := []string{"--bind", "127.0.0.1", "--port", port, "--dir", dir, "--save", ""}
	if cluster {
		args = append(args, "--cluster-enabled", "yes", "--cluster-port", busPort)
	}
	s := &Server{Addr: "127.0.0.1:" + port, Port: port, BusPort: busPort, Cmd: exec.Command(program, args...)}
	return s, s.Restart()
}

// For starts a server that lasts as long as t, or skips t if there is none.
func For(t *testing.T, cluster bool) *Server {
	t.Helper()
	need.Program(t, programs...)
	s, err := Start(t.TempDir(), cluster)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Stop)
	return s
}

// Stop kills the server, which loses its data.
func (s *Server) Stop() {
	if s.Process != nil {
		_ = s.Process.Kill()
		_ = s.Wait()
	}
}

// Restart starts the server afresh on the same port, and waits until it listens.
func (s *Server) Restart() error {
	s.Stop()
	s.Cmd = exec.Command(s.Path, s.Args[1:]...)
	if err := s.Start(); err != nil {
		return err
	}
	for range 1000 {
		if conn, err := net.Dial("tcp", s.Addr); err == nil {
			return conn.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
	s.Stop()
	return fmt.Errorf("%s did not listen on %s", s.Path, s.Addr)
}
