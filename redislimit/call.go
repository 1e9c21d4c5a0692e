package redislimit

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// The client ignores its context while its queue is full, while it reconnects
// and while it refreshes a cluster. So each call is made by a courier: a
// goroutine that the caller can walk away from when its time is up.

// A courier with nothing to do ends within twice this. Keeping it that long
// saves each call from growing a new stack.
const courierLinger = 20 * time.Millisecond

type call struct {
	redisKey string
	n        int64
	answer   answer
	err      error
	done     chan struct{} // buffered, in case the caller has gone
	timer    *time.Timer
}

var calls = sync.Pool{New: func() any { return &call{done: make(chan struct{}, 1), timer: time.NewTimer(time.Hour)} }}

// ask runs the script, and holds the deadline.
func (l *Limiter) ask(ctx context.Context, lane *lane, redisKey string, n int64) (answer, error) {
	c := calls.Get().(*call)
	c.redisKey, c.n = redisKey, n
	var timeout <-chan time.Time
	if _, ok := ctx.Deadline(); !ok {
		c.timer.Reset(l.timeout)
		timeout = c.timer.C
	}

	// Each step is switched off, by a nil channel, once it is no longer wanted.
	idle, hire := lane.calls, lane.couriers
	select {
	case idle <- c:
		idle, hire = nil, nil
	default:
	}
	for {
		select {
		case idle <- c:
		case hire <- struct{}{}:
			go l.courier(lane, c)
		case <-c.done:
			defer calls.Put(c)
			c.timer.Stop()
			return c.answer, c.err
		case <-timeout:
			return answer{}, fmt.Errorf("no answer from the server in %v: %w", l.timeout, context.DeadlineExceeded)
		case <-ctx.Done():
			return answer{}, fmt.Errorf("no answer from the server: %w", ctx.Err())
		}
		idle, hire = nil, nil
	}
}

func (l *Limiter) courier(lane *lane, c *call) {
	linger := time.NewTicker(courierLinger)
	defer linger.Stop()
	for busy := true; ; {
		if c != nil {
			c.answer, c.err = l.run(c.redisKey, c.n)
			c.done <- struct{}{}
			c, busy = nil, true
		}
		select {
		case c = <-lane.calls:
		case <-linger.C:
			if !busy {
				<-lane.couriers
				return
			}
			busy = false
		}
	}
}
