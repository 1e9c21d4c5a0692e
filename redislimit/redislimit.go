// Package redislimit shares one limit between many processes, on Redis or
// Valkey, alone or as a cluster. It decides as bucket.Keyed does, by the
// server's clock, with one script call on one key.
//
// Leave the client's ConnLifetime at 0: otherwise rueidis resends commands,
// which can charge twice. docs/redis.md covers the set-up and each failure.
package redislimit

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"example.com/tokengate/bucket"
	"example.com/tokengate/internal/refill"
)

// A Limiter is one bucket for each key, kept on the server. A new key starts
// full. It is safe for concurrent use, and has nothing to close: any call that
// it has given up on ends when the client is closed. Make one with [New].
type Limiter struct {
	codec
	client   rueidis.Client
	name     string
	prefix   string // of every Redis key
	one      string // the request for one token, which is the usual one
	timeout  time.Duration
	lanes    []lane
	refusals refusals
	local    *bucket.Keyed // the fallback, or nil

	testTime func() string // if set, the time that the script is to use
}

// An Option configures a [Limiter].
type Option func(*settings)

type settings struct {
	timeout  time.Duration
	fallback bool
}

// WithTimeout sets how long a call waits if its context has no deadline. The
// default is 1 s.
func WithTimeout(d time.Duration) Option { return func(s *settings) { s.timeout = d } }

// WithLocalFallback answers from a bucket.Keyed in this process while the
// server is away, in place of an error. Each process then admits the whole
// limit by itself, from buckets that start full. Only the calls that discover
// the outage wait for the timeout, and the server is used again once it answers.
func WithLocalFallback() Option { return func(s *settings) { s.fallback = true } }

const maxName = 100

// New returns a Limiter that shares its buckets with every other of the same
// name on that server. It makes no call. A limit that takes over 100 years to
// fill, or whose rate in lowest terms counts over 4.5e12 tokens, is an error.
func New(client rueidis.Client, name string, l bucket.Limit, opts ...Option) (*Limiter, error) {
	s := settings{timeout: time.Second}
	for _, opt := range opts {
		opt(&s)
	}
	switch {
	case client == nil:
		return nil, errors.New("redislimit: the client is nil")
	case name == "" || len(name) > maxName:
		return nil, fmt.Errorf("redislimit: the name must be 1 to %d bytes long, not %d", maxName, len(name))
	case s.timeout <= 0:
		return nil, fmt.Errorf("redislimit: the timeout must be above 0, not %v", s.timeout)
	}
	c, err := newCodec(l)
	if err != nil {
		return nil, err
	}
	limiter := &Limiter{
		codec: c, client: client, name: name, one: c.request(1), timeout: s.timeout,
		prefix: "tokengate:" + url.QueryEscape(name) + ":", // escaped, so that no brace picks the slot
		lanes:  newLanes(client), refusals: newRefusals(),
	}
	if s.fallback {
		limiter.local, err = bucket.NewKeyed(l)
	}
	return limiter, err
}

// Take is bucket.Keyed's Take, on the server. Unless there is a fallback, a
// failure is an error and never an admission. A call that fails may have been
// charged once, but never twice.
func (l *Limiter) Take(ctx context.Context, key string, n int64) (bucket.Decision, error) {
	if n < 1 {
		return bucket.Decision{}, refill.BadCount(n)
	}
	memo := l.refusals.about(key, &l.rule)
	if state, refused := memo.refuses(n); refused {
		return l.describe(state, memo.now, n, false)
	}
	if err := ctx.Err(); err != nil {
		return bucket.Decision{}, fmt.Errorf("redislimit: %w", err)
	}

	redisKey := l.redisKey(key)
	lane := l.laneOf(redisKey)
	if lane.away.Load() {
		l.probe(lane, redisKey)
		return l.local.Take(ctx, key, n)
	}
	a, err := l.ask(ctx, lane, redisKey, n)
	switch {
	case err == nil:
		memo.note(n, a)
		return l.describe(refill.Owing(a.debt, memo.now), memo.now, n, a.served)
	case l.local != nil && isOutage(err):
		l.fallBack(lane, redisKey, err)
		return l.local.Take(ctx, key, n)
	}
	return bucket.Decision{}, fmt.Errorf("redislimit: %s: %w", redisKey, err)
}

func (l *Limiter) describe(s refill.State, now refill.Moment, n int64, served bool) (bucket.Decision, error) {
	remaining, retryAfter, fullAfter, err := l.rule.Describe(s, now, n, served)
	return bucket.Decision{OK: served, Capacity: l.rule.Capacity, Remaining: remaining, RetryAfter: retryAfter, FullAfter: fullAfter}, err
}

// redisKey has a fixed length, and nothing in it that a client chose.
func (l *Limiter) redisKey(key string) string {
	sum := sha256.Sum256([]byte(key))
	return string(base64.RawURLEncoding.AppendEncode(append(make([]byte, 0, 64), l.prefix...), sum[:16]))
}

// run calls the script, for as long as the client takes.
func (l *Limiter) run(redisKey string, n int64) (answer, error) {
	args := []string{l.one}
	if n != 1 {
		args[0] = l.request(n)
	}
	if l.testTime != nil {
		args = append(args, l.testTime())
	}
	// The client gets no deadline. It would not always honour one, and might
	// answer one by closing the connection that every caller shares.
	return l.answer(script.Exec(context.Background(), l.client, []string{redisKey}, args))
}

// isOutage reports whether err is the server's failure, not the caller's or the key's.
func isOutage(err error) bool {
	return err != nil && !errors.Is(err, context.Canceled) && !strings.Contains(err.Error(), "WRONGTYPE")
}
