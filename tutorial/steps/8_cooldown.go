package steps

import (
	"fmt"

	"example.com/tokengate/gate"
	"example.com/tokengate/sim"
)

// CoolDown is a bucket that, after three refusals in a row, refuses everything
// for ten ticks.
func CoolDown(capacity, every int64, yield gate.Yield) {
	b := NewBucket(capacity, every)
	t, ok := yield(0)
	for ok {
		var last int64
		for strikes := 0; ok && strikes < 3; { // open for business
			wait := b.Take(t)
			if strikes++; wait == 0 {
				strikes = 0
			}
			last = t
			t, ok = yield(wait)
		}
		for end := last + 10*every; ok && t < end; { // cooling down
			t, ok = yield(end - t)
		}
	}
}

// CoolingDown is step 8.
func CoolingDown() error {
	var requests []sim.Request
	for t := range int64(100) {
		requests = append(requests, sim.Request{Client: "eager", Time: t})
		if t%10 == 0 {
			requests = append(requests, sim.Request{Client: "patient", Time: t})
		}
	}
	for _, f := range []gate.Func{gate.Limiter, CoolDown} {
		result, err := sim.Gateway(f, 2, 5, requests)
		if err != nil {
			return err
		}
		fmt.Printf("%+v\n", result.Clients)
	}
	return nil
}
