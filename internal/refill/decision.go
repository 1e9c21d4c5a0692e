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

// Describe returns the figures for a bucket.Decision, about a request for n
// tokens that left the bucket as s. They come back apart because the compiler
// keeps a struct of five fields out of registers, and copying it is slow.
func (r *Rule) Describe(s State, now Moment, n int64, served bool) (remaining int64, retryAfter, fullAfter time.Duration, err error) {
	if n > r.Capacity {
		err = ErrExceedsCapacity
	} else if !served {
		retryAfter = r.Until(s, now, n)
	}
	debt := s.Debt(now)
	return r.tokens(debt), retryAfter, r.duration(debt), err
}
