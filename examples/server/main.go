// Server is a small API behind httplimit, with a free tier limited by address
// and a paid tier limited by API key. With -redis, all copies share one limit.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"example.com/tokengate/bucket"
	"example.com/tokengate/httplimit"
	"example.com/tokengate/redislimit"
)

var (
	freeLimit = bucket.Limit{Capacity: 10, Refill: 5, Per: time.Second}
	paidLimit = bucket.Limit{Capacity: 100, Refill: 50, Per: time.Second}
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "where to listen")
	redis := flag.String("redis", "", "the `host:port` of a Redis or Valkey server to share the limits through")
	flag.Parse()
	log.Fatal(serve(*addr, *redis, strings.Fields(os.Getenv("PAID_KEYS"))))
}

func serve(addr, redis string, paidKeys []string) error {
	newLimiter := local
	if redis != "" {
		client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{redis}, AlwaysPipelining: true, DisableCache: true})
		if err != nil {
			return err
		}
		defer client.Close()
		newLimiter = shared(client)
	}
	handler, err := tiers(newLimiter, paidKeys)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	log.Printf("listening on http://%s", listener.Addr())
	return (&http.Server{Handler: handler, ReadHeaderTimeout: 5 * time.Second}).Serve(listener)
}

// A maker makes the limiter for one tier.
type maker func(tier string, l bucket.Limit) (httplimit.Limiter, error)

func local(_ string, l bucket.Limit) (httplimit.Limiter, error) { return bucket.NewKeyed(l) }

func shared(client rueidis.Client) maker {
	return func(tier string, l bucket.Limit) (httplimit.Limiter, error) { return redislimit.New(client, tier, l) }
}

func tiers(newLimiter maker, paidKeys []string) (http.Handler, error) {
	freeLimiter, err := newLimiter("free", freeLimit)
	if err != nil {
		return nil, err
	}
	paidLimiter, err := newLimiter("paid", paidLimit)
	if err != nil {
		return nil, err
	}
	apiKey := func(r *http.Request) string { return r.Header.Get("X-API-Key") }
	free := httplimit.Middleware(freeLimiter)(greet("free"))
	paid := httplimit.Middleware(paidLimiter, httplimit.WithKey(apiKey))(greet("paid"))

	// Looking keys up by their hash keeps the look-up's timing from revealing them.
	known := map[[sha256.Size]byte]bool{}
	for _, key := range paidKeys {
		known[sha256.Sum256([]byte(key))] = true
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A made-up key gets the free tier, not a bucket of its own.
		if known[sha256.Sum256([]byte(apiKey(r)))] {
			paid.ServeHTTP(w, r)
		} else {
			free.ServeHTTP(w, r)
		}
	}), nil
}

func greet(tier string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "hello, %s tier\n", tier) })
}
