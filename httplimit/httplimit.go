// Package httplimit is rate-limiting middleware for net/http and for routers
// built on it, such as chi.
//
// By default each request costs one token from the bucket of its peer address
// (for IPv6, of its /64), and no header can change that. A refusal is 429 with
// Retry-After. If the limiter fails, the answer is 503.
package httplimit

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"example.com/tokengate/bucket"
	"example.com/tokengate/internal/clientkey"
)

// A Limiter decides requests. *bucket.Keyed and *redislimit.Limiter are Limiters.
type Limiter interface {
	Take(ctx context.Context, key string, n int64) (bucket.Decision, error)
}

// Middleware returns middleware that asks l about each request. Whenever l
// answers, the response carries X-RateLimit-Limit, -Remaining and -Reset; where
// middlewares are stacked, they describe the one with the least remaining.
//
// It panics if l is nil, so that the mistake shows at start-up.
func Middleware(l Limiter, opts ...Option) func(http.Handler) http.Handler {
	if l == nil {
		panic("httplimit: the Limiter is nil")
	}
	m := &middleware{limiter: l}
	for _, opt := range opts {
		opt(m)
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if m.admit(w, r) {
				next.ServeHTTP(w, r)
			}
		})
	}
}

type middleware struct {
	limiter Limiter
	trusted clientkey.Networks
	key     func(*http.Request) string
	cost    func(*http.Request) int64
	skip    func(*http.Request) bool
	refuse  func(http.ResponseWriter, *http.Request, bucket.Decision)
	dryRun  func(*http.Request, string, bucket.Decision)
}

// admit reports whether r may go on, and otherwise answers it.
func (m *middleware) admit(w http.ResponseWriter, r *http.Request) bool {
	if m.skip != nil && m.skip(r) {
		return true
	}
	cost := int64(1)
	if m.cost != nil {
		if cost = m.cost(r); cost == 0 {
			return true
		}
	}

	key := m.keyOf(r)
	d, err := m.limiter.Take(r.Context(), key, cost)
	if err != nil && !errors.Is(err, bucket.ErrExceedsCapacity) {
		return m.fail(w, r, err)
	}
	describe(w.Header(), d)
	switch {
	case d.OK && err == nil:
		return true
	case m.dryRun != nil:
		m.dryRun(r, key, d)
		return true
	case err == nil:
		setRetryAfter(w.Header(), d.RetryAfter)
	}
	if m.refuse != nil {
		m.refuse(w, r, d)
	} else {
		http.Error(w, "Too Many Requests", http.StatusTooManyRequests)
	}
	return false
}

// fail is admit's answer when the limiter gave none.
func (m *middleware) fail(w http.ResponseWriter, r *http.Request, err error) bool {
	level := slog.LevelError
	if errors.Is(err, context.Canceled) && r.Context().Err() != nil {
		level = slog.LevelDebug // the client hung up; the limiter is fine
	}
	// The key stays out of the log, as it may be a secret.
	slog.Log(r.Context(), level, "httplimit: the limiter failed", "error", err, "method", r.Method, "path", r.URL.Path)
	if m.dryRun != nil {
		return true
	}
	http.Error(w, "Service Unavailable", http.StatusServiceUnavailable)
	return false
}

// keyOf returns "key:" and the custom key, or else an address, or else
// "unknown". No two of these kinds can be equal.
func (m *middleware) keyOf(r *http.Request) string {
	if m.key != nil {
		if key := m.key(r); key != "" {
			return "key:" + key
		}
	}
	if len(m.trusted) > 0 {
		if peer, ok := clientkey.Parse(r.RemoteAddr); ok && m.trusted.Contains(peer) {
			if client, ok := clientkey.Forwarded(r.Header["X-Forwarded-For"], m.trusted); ok {
				return clientkey.Of(client)
			}
		}
	}
	if key, ok := clientkey.OfText(r.RemoteAddr); ok {
		return key
	}
	return "unknown"
}
