package main

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const rounds = 7

// A runner does a round of work and returns nanoseconds for each operation.
type runner struct {
	name string
	run  func() float64
}

// race runs the runners in turn, round after round, so that noise falls on all
// alike. It prints each one's median, and the median of its ratios to the first.
func race(work string, runners ...runner) {
	times := make([][]float64, len(runners))
	for round := range 1 + rounds {
		for i, r := range runners {
			runtime.GC()
			if ns := r.run(); round > 0 { // the first round warms up
				times[i] = append(times[i], ns)
			}
		}
	}
	fmt.Println(work)
	for i, r := range runners {
		fmt.Printf("  %-44s %10s", r.name, duration(median(times[i])))
		if i > 0 {
			ratios := make([]float64, rounds)
			for round := range ratios {
				ratios[round] = times[i][round] / times[0][round]
			}
			fmt.Printf("  %7.2fx", median(ratios))
		}
		fmt.Println()
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func duration(ns float64) string {
	switch {
	case ns >= 1e6:
		return fmt.Sprintf("%.1f ms", ns/1e6)
	case ns >= 1e3:
		return fmt.Sprintf("%.2f us", ns/1e3)
	}
	return fmt.Sprintf("%.1f ns", ns)
}

// once times f as n operations.
func once(name string, n int, f func()) runner {
	return runner{name, func() float64 {
		began := time.Now()
		f()
		return float64(time.Since(began)) / float64(n)
	}}
}

// A load is calls shared between goroutines. Every call must answer as
// expected, so that a row measures what it says.
type load struct {
	goroutines, calls int
	expect            bool
}

func (l load) of(name string, call func(i int) bool) runner {
	share := l.calls / l.goroutines
	return once(name, share*l.goroutines, func() {
		var all sync.WaitGroup
		var wrong atomic.Int64
		for g := range l.goroutines {
			all.Go(func() {
				for i := g * share; i < (g+1)*share; i++ {
					if call(i) != l.expect {
						wrong.Add(1)
					}
				}
			})
		}
		if all.Wait(); wrong.Load() > 0 {
			panic(fmt.Sprintf("%s: %d calls did not answer %v", name, wrong.Load(), l.expect))
		}
	})
}

func (l load) String() string {
	return fmt.Sprintf("%s, %d goroutine(s)", map[bool]string{true: "served", false: "refused"}[l.expect], l.goroutines)
}
