// Package bucket is exact token-bucket rate limiting with no background work:
// one limit in a [Bucket], or one for each client in a [Keyed].
//
// A bucket starts full and refills smoothly, so in any window it serves at most
// capacity + rate × window. Capacity 1000 at 1000/h can serve nearly 2000 in
// one hour. To stay under someone else's "N per window", choose a capacity and
// a rate for which that sum is at most N, such as 100 and 900/h.
package bucket

import (
	"container/list"
	"sync"
	"sync/atomic"

	"example.com/tokengate/internal/refill"
	"example.com/tokengate/internal/wide"
)

// A Bucket is one token bucket. It starts full and is safe for concurrent use.
// It has no goroutine or timer, so there is nothing to close. Only Wait blocks
// or allocates. The zero Bucket refuses everything and cannot be given a limit.
type Bucket struct {
	clock clock
	// Before this time the bucket holds no token, so TryTake can refuse without
	// the lock. Whatever gives tokens back must clear it.
	emptyUntil atomic.Int64
	rule       refill.Rule // changed only under mu
	_          [48]byte    // keeps the fields above, which are mostly read, off the lock's cache line

	mu       sync.Mutex
	latest   timeline
	state    refill.State // with the waiters' tokens already charged
	waiters  list.List    // of *waiter, in arrival order
	promised int64        // the waiters' tokens
	_        [24]byte     // at 256 bytes, the allocator aligns a Bucket to cache lines
}

// New returns a full bucket that gains refillPerSec tokens a second. The rate
// is read as the simplest fraction that rounds to it, so 0.1 is exactly one
// token in 10 s and 1.0/3 one in 3 s. Where a [Limit] cannot hold that
// fraction, the nearest one is used.
func New(capacity int64, refillPerSec float64, opts ...Option) (*Bucket, error) {
	l, err := limitOf(capacity, refillPerSec)
	if err != nil {
		return nil, err
	}
	return NewWithLimit(l, opts...)
}

// NewWithLimit returns a full bucket.
func NewWithLimit(l Limit, opts ...Option) (*Bucket, error) {
	rule, s, err := configure(l, opts)
	if err != nil {
		return nil, err
	}
	return &Bucket{clock: s.clock, rule: rule}, nil
}

// TryTake takes n tokens if they are all there, and reports whether it did.
// An n above the capacity is an ordinary refusal.
func (b *Bucket) TryTake(n int64) (bool, error) {
	if n < 1 {
		return false, refill.BadCount(n)
	}
	reading := b.clock.read()
	if reading.Less(wide.From(b.emptyUntil.Load())) {
		return false, nil
	}
	b.mu.Lock()
	if b.rule.Take(&b.state, b.rule.At(b.latest.advance(reading)), n) {
		b.mu.Unlock()
		return true, nil
	}
	if wait := b.rule.Until(b.state, b.rule.At(b.latest.now), 1); wait > 0 {
		b.emptyUntil.Store(b.latest.now.Add(wide.From(int64(wait))).Int64())
	}
	b.mu.Unlock()
	return false, nil
}

// Take is TryTake with the details. For an n above the capacity it returns
// [ErrExceedsCapacity], and still fills in the balance.
func (b *Bucket) Take(n int64) (Decision, error) {
	if n < 1 {
		return Decision{}, refill.BadCount(n)
	}
	now := b.lock()
	ok := b.rule.Take(&b.state, now, n)
	capacity := b.rule.Capacity
	remaining, retryAfter, fullAfter, err := b.rule.Describe(b.state, now, n, ok)
	b.mu.Unlock()
	return Decision{ok, capacity, remaining, retryAfter, fullAfter}, err
}

// Tokens returns the whole tokens there are now, less those promised to waiters.
func (b *Bucket) Tokens() int64 {
	now := b.lock()
	defer b.mu.Unlock()
	return b.rule.Tokens(b.state, now)
}

// SetLimit changes the limit from now on. The balance is kept, cut to the new
// capacity, except that a full bucket stays full. Waiters are rescheduled, and
// any that asks for more than the new capacity gets [ErrExceedsCapacity].
func (b *Bucket) SetLimit(l Limit) error {
	next, err := l.rule()
	if err != nil {
		return err
	}
	now := b.lock()
	defer b.mu.Unlock()
	if b.rule.Capacity == 0 {
		return errZero
	}
	b.release(now)
	b.state = b.rule.Convert(b.rule.Refund(b.state, b.promised), b.latest.now, &next)
	b.rule = next
	now = b.rule.At(b.latest.now)
	b.state = b.rule.Charge(b.state, now, b.promised)
	b.dismissTooLarge()
	b.reschedule(now)
	return nil
}

// lock reads the clock, locks b and returns the present.
func (b *Bucket) lock() refill.Moment {
	reading := b.clock.read()
	b.mu.Lock()
	return b.rule.At(b.latest.advance(reading))
}
