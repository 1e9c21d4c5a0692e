package sim

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"example.com/tokengate/gate"
	"example.com/tokengate/internal/intern"
	"example.com/tokengate/internal/runner"
	"example.com/tokengate/internal/wide"
)

// A Request is one call by a client.
type Request struct {
	Client string
	Time   int64
}

// A Count is what happened to one client's requests.
type Count struct {
	Client          string
	Served, Refused int
}

// A Result is what happened to everyone's.
type Result struct {
	Clients   []Count // sorted by name
	TotalWait int64   // the sum of all answers
}

// Gateway gives each client its own goroutine running f, and counts the
// answers. One client's times must not decrease. Several copies of f run at
// once, so any state that they share needs a lock.
func Gateway(f gate.Func, capacity, every int64, requests []Request) (Result, error) {
	if err := checkSettings(f, capacity, every); err != nil {
		return Result{}, err
	}
	if uint64(len(requests)) > math.MaxUint32 {
		return Result{}, fmt.Errorf("sim: %d requests are more than one call can take", len(requests))
	}
	names, times := byClient(requests)
	for client, name := range names {
		if i := firstBadTime(times(client)); i >= 0 {
			return Result{}, fmt.Errorf("sim: client %q: %w", name, badTime(times(client), i, indexOf(requests, name, i)))
		}
	}

	// Starting goroutines keeps the scheduler busier than the cores, so the
	// names are sorted meanwhile.
	var order []int
	var sorting sync.WaitGroup
	sorting.Go(func() { order = intern.ByName(names) })
	tallies := make([]tally, len(names))
	plan := runner.Plan{
		Capacity: capacity, Every: every, Clients: len(names),
		Name: func(client int) string { return names[client] },
		Func: func(int) gate.Func { return f },
		Talk: func(_, client int, g *gate.Gate) error {
			batch := times(client)
			err := g.Finish(batch, batch)
			tallies[client] = tallyOf(batch)
			return err
		},
	}
	err := plan.Run()
	if sorting.Wait(); err != nil {
		return Result{}, fmt.Errorf("sim: %w", err)
	}

	counts, total := make([]Count, len(names)), wide.Uint{}
	for i, client := range order {
		t := tallies[client]
		counts[i], total = Count{names[client], t.served, t.refused}, total.Add(t.waited)
	}
	if wide.From(math.MaxInt64).Less(total) {
		return Result{}, errors.New("sim: the total wait overflows an int64")
	}
	return Result{counts, total.Int64()}, nil
}

type tally struct {
	served, refused int
	waited          wide.Uint
}

func tallyOf(waits []int64) tally {
	refused, waited := runner.Sum(waits)
	return tally{len(waits) - refused, refused, waited}
}
