// Package refill is the continuous token-bucket model: exact arithmetic with
// no lock and no clock. Bucket, Keyed, redislimit and replay all decide with it.
//
// A limit gains Refill tokens every Per nanoseconds. Count in units of which a
// nanosecond brings Refill and a token costs Per, and every amount is a whole
// number. All that a bucket must then remember is when it will be full.
//
// Nothing overflows: scaled time stays below 2^127, and a capacity and an
// overdraft each stay below 2^126.
package refill

import (
	"fmt"
	"math"
	"math/bits"
	"time"

	"example.com/tokengate/internal/wide"
)

// Time is nanoseconds since any fixed origin. The times given for one State
// must not decrease. It is wide so that a clock may jump by centuries, repeatedly.
type Time = wide.Uint

// State is one bucket. The zero State is full.
type State struct{ fullAt wide.Uint }

// Owing returns the bucket that lacks debt units of being full.
func Owing(debt wide.Uint, now Moment) State { return State{now.units.Add(debt)} }

// Fuller reports whether s will be full sooner than other, under one Rule.
func (s State) Fuller(other State) bool { return s.fullAt.Less(other.fullAt) }

// A Rule is a limit, prepared for arithmetic. The zero Rule serves nothing.
type Rule struct {
	Capacity int64
	PerNano  uint64    // units gained in a nanosecond
	PerToken uint64    // units in a token
	Span     wide.Uint // units in a full bucket
}

// NewRule checks and prepares the three numbers of a bucket.Limit.
func NewRule(capacity, refill int64, per time.Duration) (Rule, error) {
	switch {
	case capacity < 1:
		return Rule{}, fmt.Errorf("bucket: capacity must be at least 1, not %d", capacity)
	case refill < 1:
		return Rule{}, fmt.Errorf("bucket: Refill must be at least 1, not %d", refill)
	case per < 1:
		return Rule{}, fmt.Errorf("bucket: Per must be above 0, not %v", per)
	}
	gcd, rest := uint64(refill), uint64(per)
	for rest != 0 {
		gcd, rest = rest, gcd%rest
	}
	r := Rule{Capacity: capacity, PerNano: uint64(refill) / gcd, PerToken: uint64(per) / gcd}
	r.Span = r.Units(capacity)
	return r, nil
}

// Units returns the price of n tokens.
func (r *Rule) Units(n int64) wide.Uint { return wide.Mul(uint64(n), r.PerToken) }

// A Moment is a Time in one Rule's units.
type Moment struct{ units wide.Uint }

// At converts a time, once for any number of calls.
func (r *Rule) At(now Time) Moment {
	m := wide.Mul(now.Lo, r.PerNano)
	if now.Hi != 0 { // past 584 years
		over, hi := bits.Mul64(now.Hi, r.PerNano)
		if m.Hi += hi; (hi|m.Hi)>>63|over != 0 {
			m.Hi = math.MaxInt64
		}
	}
	return Moment{m}
}

// Debt returns the units that s lacks of being full.
func (s State) Debt(now Moment) wide.Uint { return s.fullAt.Excess(now.units) }

// Full reports whether s has refilled, so that forgetting it loses nothing.
func (s State) Full(now Moment) bool { return !now.units.Less(s.fullAt) }

// Charge takes n tokens whether or not they are there, so the balance may fall
// below zero. The caller keeps the overdraft within an int64 of tokens.
func (r *Rule) Charge(s State, now Moment, n int64) State {
	return Owing(s.Debt(now).Add(r.Units(n)), now)
}

// Refund undoes a Charge of n tokens.
func (r *Rule) Refund(s State, n int64) State {
	return State{s.fullAt.Excess(r.Units(n))}
}

// Take takes n tokens if they are all there.
func (r *Rule) Take(s *State, now Moment, n int64) bool {
	debt := s.Debt(now).Add(r.Units(n))
	if n > r.Capacity || r.Span.Less(debt) {
		return false
	}
	*s = Owing(debt, now)
	return true
}

// Tokens returns the whole tokens in s, or 0 if it is overdrawn.
func (r *Rule) Tokens(s State, now Moment) int64 { return r.tokens(s.Debt(now)) }

func (r *Rule) tokens(debt wide.Uint) int64 {
	tokens, _ := r.Span.Excess(debt).Div(r.PerToken)
	return min(tokens, r.Capacity)
}

// Until returns the least wait after which the balance is n or more.
func (r *Rule) Until(s State, now Moment, n int64) time.Duration {
	return r.duration(s.Debt(now).Add(r.Units(n)).Excess(r.Span))
}

func (r *Rule) duration(units wide.Uint) time.Duration {
	if r.PerNano == 1 { // most limits; saves a division
		return time.Duration(units.Int64())
	}
	return time.Duration(units.DivUp(r.PerNano))
}

// Convert returns the bucket that holds under next what s, which is not
// overdrawn, holds under r. The balance is cut to the new capacity and rounded
// down to a unit, and a full bucket stays full.
func (r *Rule) Convert(s State, now Time, next *Rule) State {
	debt := s.Debt(r.At(now))
	if debt.IsZero() {
		return State{}
	}
	whole, part := r.Span.Excess(debt).Div(r.PerToken)
	hi, lo := bits.Mul64(part, next.PerToken)
	part, _ = bits.Div64(hi, lo, r.PerToken)
	balance := next.Units(whole).Add(wide.Uint{Lo: part})
	return Owing(next.Span.Excess(balance), next.At(now))
}

// Need returns the least capacity with which r's rate serves a request at each
// of times. Nil costs means one token each. While nothing is refused, the debt
// does not depend on the capacity, so the need is simply the deepest debt.
// It saturates at the largest int64.
func (r *Rule) Need(times, costs []int64) int64 {
	var s State
	var deepest wide.Uint
	most := r.Units(math.MaxInt64)
	for i, t := range times {
		now, n := r.At(wide.From(t)), int64(1)
		if costs != nil {
			n = costs[i]
		}
		s = r.Charge(s, now, n)
		if debt := s.Debt(now); deepest.Less(debt) {
			if deepest = debt; most.Less(debt) {
				break
			}
		}
	}
	return max(1, deepest.DivUp(r.PerToken))
}
