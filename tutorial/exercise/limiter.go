package main

import "example.com/tokengate/gate"

// limiter is yours to finish. It should answer as gate.Limiter does, but so far
// its tokens never come back. Check it with: go run ./tutorial/exercise
func limiter(capacity, every int64, yield gate.Yield) {
	tokens := capacity
	t, ok := yield(0)
	for ok {
		wait := int64(0)
		if tokens > 0 {
			tokens--
		} else {
			wait = every - t%every
		}
		t, ok = yield(wait)
	}
}
