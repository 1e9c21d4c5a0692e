package bucket

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"example.com/tokengate/internal/refill"
)

// An injected clock can move at any moment without telling anyone, so the
// first waiter reads it again at least this often.
const pollInjected = 50 * time.Millisecond

// A waiter is one call of Wait. Its tokens are charged when it arrives, which
// keeps later callers behind it, and refunded if it gives up.
type waiter struct {
	n     int64
	place *list.Element // nil once it has left the queue
	err   error         // why it left; nil if it was served
	wake  chan struct{} // says to look again
}

// Wait takes n tokens, blocking until they are there. Waiters are served in
// arrival order, and TryTake does not jump their queue.
//
// If ctx ends first, Wait returns its error, takes nothing, and those behind
// it move up. On the default clock it fails at once, with an error that
// matches context.DeadlineExceeded, if ctx's deadline is too near. With an
// injected clock, only that clock says when the tokens are there: the first
// waiter reads it at least every 50 ms of real time.
func (b *Bucket) Wait(ctx context.Context, n int64) error {
	if n < 1 {
		return refill.BadCount(n)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	w, err := b.join(ctx, n)
	if w == nil {
		return err
	}
	timer := time.NewTimer(math.MaxInt64)
	defer timer.Stop()
	var lastWait time.Duration
	for {
		wait, done := b.look(w, ctx.Err())
		if done {
			return w.err
		}
		if wait > 0 {
			timer.Reset(b.nap(wait, lastWait))
			lastWait = wait
		}
		select {
		case <-timer.C:
		case <-w.wake:
		case <-ctx.Done():
		}
	}
}

// nap returns how long to sleep in real time for a wait on b's clock.
func (b *Bucket) nap(wait, lastWait time.Duration) time.Duration {
	switch {
	case b.clock.injected == nil:
		return wait
	case wait == lastWait: // the clock stands still, so do not spin on a short wait
		return pollInjected
	}
	return min(wait, pollInjected)
}

// join queues a waiter, or returns nil if the call can be settled at once.
func (b *Bucket) join(ctx context.Context, n int64) (*waiter, error) {
	deadline, hasDeadline := ctx.Deadline()
	now := b.lock()
	defer b.mu.Unlock()
	b.release(now)
	switch {
	case n > b.rule.Capacity:
		return nil, ErrExceedsCapacity
	case b.rule.Take(&b.state, now, n):
		return nil, nil
	case n > math.MaxInt64-b.promised:
		return nil, errors.New("bucket: waiters are asking for more tokens than an int64 can count")
	}
	if hasDeadline && b.clock.injected == nil {
		if wait := b.rule.Until(b.state, now, n); wait > time.Until(deadline) {
			return nil, fmt.Errorf("bucket: a wait of %v would pass the deadline: %w", wait, context.DeadlineExceeded)
		}
	}
	w := &waiter{n: n, wake: make(chan struct{}, 1)}
	w.place = b.waiters.PushBack(w)
	b.promised += n
	b.state = b.rule.Charge(b.state, now, n)
	return w, nil
}

// look reports whether w is done. Only the first waiter is given a wait to
// time; the others sleep until they are woken.
func (b *Bucket) look(w *waiter, cancelled error) (wait time.Duration, done bool) {
	now := b.lock()
	defer b.mu.Unlock()
	b.release(now)
	if w.place != nil && cancelled != nil {
		b.dismiss(w, cancelled)
		b.reschedule(now)
	}
	if w == b.first() {
		return b.untilDue(w, now), false
	}
	return 0, w.place == nil
}

// The methods below need b.mu.

func (b *Bucket) first() *waiter {
	if front := b.waiters.Front(); front != nil {
		return front.Value.(*waiter)
	}
	return nil
}

// untilDue returns the wait of the first waiter: the time until the bucket
// would be out of overdraft, were nobody behind it.
func (b *Bucket) untilDue(first *waiter, now refill.Moment) time.Duration {
	return b.rule.Until(b.rule.Refund(b.state, b.promised-first.n), now, 0)
}

// release serves the waiters whose tokens have arrived.
func (b *Bucket) release(now refill.Moment) {
	for w := b.first(); w != nil && b.untilDue(w, now) == 0; w = b.first() {
		b.remove(w)
		b.first().nudge()
	}
}

// dismiss sends w away with an error, and its tokens back.
func (b *Bucket) dismiss(w *waiter, err error) {
	w.err = err
	b.state = b.rule.Refund(b.state, w.n)
	b.remove(w)
}

func (b *Bucket) dismissTooLarge() {
	for place := b.waiters.Front(); place != nil; {
		w := place.Value.(*waiter)
		place = place.Next()
		if w.n > b.rule.Capacity {
			b.dismiss(w, ErrExceedsCapacity)
		}
	}
}

func (b *Bucket) remove(w *waiter) {
	b.waiters.Remove(w.place)
	b.promised -= w.n
	w.place = nil
	w.nudge()
}

// reschedule follows a change that may bring tokens sooner than was planned.
func (b *Bucket) reschedule(now refill.Moment) {
	b.emptyUntil.Store(0)
	b.release(now)
	b.first().nudge()
}

func (w *waiter) nudge() {
	if w != nil {
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}
