package bucket

import (
	"sync"
	"time"

	"example.com/tokengate/internal/refill"
	"example.com/tokengate/internal/wide"
)

// A clock tells how much time has passed since it was made. It never goes back.
type clock struct {
	start    time.Time
	injected *injectedClock // nil for the monotonic clock
}

func (c *clock) read() refill.Time {
	if c.injected != nil {
		return c.injected.read()
	}
	// Since reads only the monotonic clock, at half the cost of Now.
	return wide.From(max(0, int64(time.Since(c.start))))
}

// An injectedClock adds up the forward steps of a user's clock.
type injectedClock struct {
	// now is called under the lock. Otherwise a reading that lost a race would
	// look like a step back, and the time after it would be credited twice.
	mu      sync.Mutex
	now     func() time.Time
	started bool
	last    time.Time
	elapsed refill.Time
}

func (c *injectedClock) read() refill.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.now()
	if step := now.Sub(c.last); c.started && step > 0 {
		c.elapsed = c.elapsed.Add(wide.From(int64(step)))
	}
	c.started, c.last = true, now
	return c.elapsed
}

// A timeline orders the readings that reach one lock. A caller that reads the
// clock before locking may arrive with an older reading than the one before it.
// It then acts at the newer time, which also lies within its call.
type timeline struct{ now refill.Time }

func (t *timeline) advance(reading refill.Time) refill.Time {
	if reading.Less(t.now) {
		return t.now
	}
	t.now = reading
	return reading
}
