// Package sim plays requests through limiters, one goroutine for each client,
// and checks that none of those goroutines is left behind.
//
// When a call returns, with a result or an error, every goroutine that it
// started has ended. The one exception is [ErrLeak]. Arguments are never
// modified, and results do not depend on scheduling.
package sim

import (
	"fmt"
	"slices"

	"example.com/tokengate/gate"
	"example.com/tokengate/internal/runner"
)

// ErrLeak means that a Func went about four seconds without priming, answering
// or stopping. Go cannot kill a goroutine, so that one remains.
var ErrLeak = runner.ErrLeak

// Decide returns f's answer to each of one client's times, which must not decrease.
func Decide(f gate.Func, capacity, every int64, times []int64) ([]int64, error) {
	if err := checkSettings(f, capacity, every); err != nil {
		return nil, err
	}
	if i := firstBadTime(times); i >= 0 {
		return nil, fmt.Errorf("sim: %w", badTime(times, i, i))
	}
	waits := slices.Clone(times)
	plan := runner.Plan{
		Capacity: capacity, Every: every, Clients: 1,
		Func: func(int) gate.Func { return f },
		Talk: func(_, _ int, g *gate.Gate) error { return g.Finish(waits, waits) },
	}
	if err := plan.Run(); err != nil {
		return nil, fmt.Errorf("sim: %w", err)
	}
	return waits, nil
}

// checkSettings lets gate judge the settings, even if there are no requests,
// without running f.
func checkSettings(f gate.Func, capacity, every int64) error {
	if f != nil {
		f = gate.Limiter
	}
	g, err := gate.Start(f, capacity, every)
	if err != nil {
		return err
	}
	return g.Close()
}

// firstBadTime returns the index of the first time that is negative or
// decreases, or -1.
func firstBadTime(times []int64) int {
	latest := int64(0)
	for i, t := range times {
		if t < latest {
			return i
		}
		latest = t
	}
	return -1
}

// badTime describes times[i], which the caller knows by index.
func badTime(times []int64, i, index int) error {
	if times[i] < 0 {
		return fmt.Errorf("negative time %d at index %d", times[i], index)
	}
	return fmt.Errorf("time decreases from %d to %d at index %d", times[i-1], times[i], index)
}
