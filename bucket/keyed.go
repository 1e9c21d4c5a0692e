package bucket

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"example.com/tokengate/internal/namehash"
	"example.com/tokengate/internal/refill"
	"example.com/tokengate/internal/table"
	"example.com/tokengate/internal/wide"
)

const (
	maxShards    = 256
	keysPerShard = 256 // at least, at the cap: each shard then has keys of its own to evict
	evictSample  = 16

	// A call pays for a step of the sweep if it is one in sweepEvery, or if its
	// shard has been idle for sweepIdle and so can spare the time.
	sweepEvery = 64
	sweepIdle  = time.Millisecond
)

// A Keyed is one bucket for each key, all under one limit. A new key starts
// full. It is safe for concurrent use, and has no goroutine or timer, so there
// is nothing to close. The zero Keyed answers only with errors.
//
// A key costs about 50 bytes, whatever its length. Calls forget, a little at a
// time, the buckets that have refilled, which loses nothing. At [WithMaxKeys],
// a new key is served, and then the fullest of it and a small sample is
// dropped: a flood locks nobody out and displaces no key that owes more.
type Keyed struct {
	clock   clock
	shards  []shard
	maxKeys int64
	_       [64]byte // keeps the fields above, which are only read, off the counters' cache line

	keys, evicted atomic.Int64
	sweeps        atomic.Uint64 // steps so far; picks the next shard to sweep
	changing      sync.Mutex    // one SetLimit at a time, so that all shards end alike
}

type shard struct {
	mu      sync.Mutex
	calls   uint64
	latest  timeline
	rule    *refill.Rule // in each shard, so that SetLimit can go one by one
	buckets table.Table
	_       [40]byte // fills the second cache line
}

// NewKeyed returns a Keyed with no keys.
func NewKeyed(l Limit, opts ...KeyedOption) (*Keyed, error) {
	rule, s, err := configure(l, opts)
	if err != nil {
		return nil, err
	}
	shards := make([]shard, min(max(s.maxKeys/keysPerShard, 1), maxShards))
	for i := range shards {
		shards[i].rule = &rule
	}
	return &Keyed{clock: s.clock, shards: shards, maxKeys: int64(s.maxKeys)}, nil
}

// Take is [Bucket.Take] on key's bucket. It never blocks, and so ignores the
// context, which is there for the sake of limiters that use a network.
func (k *Keyed) Take(_ context.Context, key string, n int64) (Decision, error) {
	if n < 1 {
		return Decision{}, refill.BadCount(n)
	}
	if k.shards == nil {
		return Decision{}, errZero
	}
	id := namehash.String(key)
	s := &k.shards[id.Shard(len(k.shards))]

	s.mu.Lock()
	s.buckets.Warm(id)
	reading := k.clock.read() // under the lock, so that it overlaps the cache miss
	s.calls++
	sweep := s.calls%sweepEvery == 0 || s.latest.now.Add(wide.From(int64(sweepIdle))).Less(reading)
	now := s.rule.At(s.latest.advance(reading))
	var fresh refill.State
	state := s.buckets.Find(id)
	if state == nil {
		state = &fresh
	}
	ok := s.rule.Take(state, now, n)
	if ok && state == &fresh {
		k.remember(s, id, fresh, now)
	}
	rule, left := s.rule, *state
	s.mu.Unlock()

	if sweep {
		k.sweep(reading)
	}
	remaining, retryAfter, fullAfter, err := rule.Describe(left, now, n, ok)
	return Decision{ok, rule.Capacity, remaining, retryAfter, fullAfter}, err
}

// remember adds a bucket to s, which is locked.
func (k *Keyed) remember(s *shard, id table.Key, state refill.State, now refill.Moment) {
	for keys := k.keys.Load(); keys < k.maxKeys; keys = k.keys.Load() {
		if k.keys.CompareAndSwap(keys, keys+1) {
			s.buckets.Insert(id, state)
			return
		}
	}
	victim, fullest, sampled := id, state, 0
	for other, otherState := range s.buckets.From(rand.Uint64()) {
		if !fullest.Fuller(*otherState) { // in a tie the newcomer stays
			victim, fullest = other, *otherState
		}
		if sampled++; sampled == evictSample {
			break
		}
	}
	if !fullest.Full(now) {
		k.evicted.Add(1)
	}
	if victim != id {
		s.buckets.Delete(victim)
		s.buckets.Insert(id, state)
	}
}

// sweep takes one step. Shards take turns, whichever ones have the traffic.
func (k *Keyed) sweep(reading refill.Time) {
	s := &k.shards[k.sweeps.Add(1)%uint64(len(k.shards))]
	if !s.mu.TryLock() {
		return
	}
	if forgotten := s.buckets.Sweep(s.rule.At(s.latest.advance(reading))); forgotten > 0 {
		k.keys.Add(int64(-forgotten))
	}
	s.mu.Unlock()
}

// Len returns the number of keys held, including refilled ones not yet forgotten.
func (k *Keyed) Len() int { return int(k.keys.Load()) }

// Evicted returns how many buckets [WithMaxKeys] has dropped before they had
// refilled. Each may have let its key through early.
func (k *Keyed) Evicted() int64 { return k.evicted.Load() }

// SetLimit is [Bucket.SetLimit] on every key. It is atomic for each key, and
// takes time in proportion to their number, while calls go on.
func (k *Keyed) SetLimit(l Limit) error {
	next, err := l.rule()
	if err != nil {
		return err
	}
	if k.shards == nil {
		return errZero
	}
	k.changing.Lock()
	defer k.changing.Unlock()
	reading := k.clock.read()
	for i := range k.shards {
		s := &k.shards[i]
		s.mu.Lock()
		now := s.latest.advance(reading)
		for _, state := range s.buckets.From(0) {
			*state = s.rule.Convert(*state, now, &next)
		}
		s.rule = &next
		s.mu.Unlock()
	}
	return nil
}
