package refill

import (
	"errors"
	"fmt"
	"time"
)

// ErrExceedsCapacity is bucket.ErrExceedsCapacity.
var ErrExceedsCapacity = errors.New("bucket: the request exceeds the capacity")

// BadCount is the error for a request for fewer than one token.
func BadCount(n int64) error {
	return fmt.Errorf("bucket: n must be at least 1, not %d", n)
}

// Decision converts to bucket.Decision, where its fields are documented.
type Decision struct {
	OK                    bool
	Capacity, Remaining   int64
	RetryAfter, FullAfter time.Duration
}

// Describe reports on a request for n tokens that left the bucket as s.
func (r *Rule) Describe(s State, now Moment, n int64, served bool) (Decision, error) {
	d := Decision{OK: served, Capacity: r.Capacity, Remaining: r.Tokens(s, now), FullAfter: r.UntilFull(s, now)}
	if n > r.Capacity {
		return d, ErrExceedsCapacity
	}
	if !served {
		d.RetryAfter = r.Until(s, now, n)
	}
	return d, nil
}
