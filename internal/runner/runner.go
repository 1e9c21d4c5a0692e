// Package runner gives each client a gate of its own, keeps a few alive at a
// time on all cores, and checks that every one of them ends. It is the engine
// of sim.Decide, sim.Gateway and replay.
package runner

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"example.com/tokengate/gate"
)

// ErrLeak is sim.ErrLeak.
var ErrLeak = errors.New("goroutine leak: the Func is blocked instead of priming, answering or stopping")

// A worker that shows no progress in patience checks in a row is stuck.
// Counting checks, not elapsed time, forgives a process that was suspended.
const (
	checkEvery = 500 * time.Millisecond
	patience   = 7
)

// A Plan describes the clients, which are numbered from 0.
type Plan struct {
	Capacity, Every int64
	Clients         int
	Name            func(client int) string // for errors; nil if clients have none
	Func            func(client int) gate.Func

	// Talk sends a client's times through its gate and keeps the answers.
	// Calls with the same worker number, below Workers, never overlap.
	Talk func(worker, client int, g *gate.Gate) error
}

// Workers returns the number of gates that Run keeps alive at once.
func (p *Plan) Workers() int { return min(runtime.GOMAXPROCS(0), p.Clients) }

// Run carries out the plan. Its error is that of the lowest client that
// failed, however the goroutines were scheduled. Unless that is ErrLeak, all
// of them have ended.
func (p *Plan) Run() error {
	r := &run{Plan: p, workers: make([]worker, p.Workers())}
	r.failed.Store(math.MaxInt64)
	finished := make(chan outcome, len(r.workers)) // buffered: a stuck worker may yet wake
	for w := range r.workers {
		go func() { finished <- r.work(w) }()
	}
	first := r.watch(finished)
	if first.err != nil && p.Name != nil {
		return fmt.Errorf("client %q: %w", p.Name(first.client), first.err)
	}
	return first.err
}

type run struct {
	*Plan
	workers []worker
	claimed atomic.Int64 // clients below this have a worker
	failed  atomic.Int64 // a client that failed; none above it need start
}

type worker struct {
	client  atomic.Int64
	current gate.Func // the client's
	// The watchdog raises quiet and each yield lowers it, so that an answer
	// usually costs a load where a progress counter would cost a store.
	quiet atomic.Bool
	_     [64]byte // keeps workers on separate cache lines
}

type outcome struct {
	worker, client int
	err            error
}

// work serves runs of clients until none is left or one fails.
func (r *run) work(w int) outcome {
	share := int64(min(max(r.Clients/(64*len(r.workers)), 1), 64))
	watching := r.workers[w].watching()
	for {
		end := r.claimed.Add(share)
		for client := end - share; client < end; client++ {
			if client >= int64(r.Clients) || client > r.failed.Load() {
				return outcome{worker: w}
			}
			if err := r.serve(w, int(client), watching); err != nil {
				r.failed.Store(client)
				return outcome{w, int(client), err}
			}
		}
	}
}

// serve is the whole life of one client's goroutine.
func (r *run) serve(w, client int, watching gate.Func) error {
	self := &r.workers[w]
	self.client.Store(int64(client))
	self.progress()
	self.current = r.Func(client)
	g, err := gate.Start(watching, r.Capacity, r.Every)
	if err != nil {
		return err
	}
	err = r.Talk(w, client, g)
	if fault := g.Close(); err == nil {
		err = fault
	}
	return err
}

func (w *worker) progress() {
	if w.quiet.Load() {
		w.quiet.Store(false)
	}
}

// watching returns a Func that runs w.current and reports each of its yields as
// progress. A worker has one gate at a time, so one such Func serves them all.
func (w *worker) watching() gate.Func {
	var yield gate.Yield
	watched := func(answer int64) (int64, bool) {
		w.progress()
		return yield(answer)
	}
	return func(capacity, every int64, y gate.Yield) {
		yield = y
		w.current(capacity, every, watched)
	}
}

// watch is the watchdog. It waits until each worker has finished or is stuck.
func (r *run) watch(finished <-chan outcome) (first outcome) {
	strikes := make(map[int]int, len(r.workers)) // of the workers still awaited
	for w := range r.workers {
		strikes[w] = 0
	}
	settle := func(o outcome) {
		delete(strikes, o.worker)
		if o.err != nil && (first.err == nil || o.client < first.client) {
			first = o
		}
	}
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for len(strikes) > 0 {
		select {
		case o := <-finished:
			settle(o)
		case <-ticker.C:
			for w := range strikes {
				if !r.workers[w].quiet.Swap(true) {
					strikes[w] = 0
				} else if strikes[w]++; strikes[w] == patience {
					client := r.workers[w].client.Load()
					r.failed.Store(client)
					settle(outcome{w, int(client), ErrLeak})
				}
			}
		}
	}
	return first
}
