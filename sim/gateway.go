package sim

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/tokengate/gate"
	"example.com/tokengate/internal/group"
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

	counts, waited := make([]Count, len(names)), make([]wide.Uint, len(names))
	plan := runner.Plan{
		Capacity: capacity, Every: every, Clients: len(names),
		Name: func(client int) string { return names[client] },
		Func: func(int) gate.Func { return f },
		Talk: func(_, client int, g *gate.Gate) error {
			batch := times(client)
			err := g.SendAll(batch, batch)
			counts[client], waited[client] = count(names[client], batch)
			return err
		},
	}
	if err := plan.Run(); err != nil {
		return Result{}, fmt.Errorf("sim: %w", err)
	}

	var total wide.Uint
	for _, w := range waited {
		total = total.Add(w)
	}
	if wide.From(math.MaxInt64).Less(total) {
		return Result{}, errors.New("sim: the total wait overflows an int64")
	}
	slices.SortFunc(counts, func(a, b Count) int { return strings.Compare(a.Client, b.Client) })
	return Result{counts, total.Int64()}, nil
}

func count(name string, waits []int64) (Count, wide.Uint) {
	var total wide.Uint
	refused := 0
	for _, wait := range waits {
		total = total.Add(wide.From(wait))
		refused += int(min(wait, 1))
	}
	return Count{name, len(waits) - refused, refused}, total
}

// byClient numbers the clients, and copies each one's times together.
func byClient(requests []Request) (names []string, times func(client int) []int64) {
	const chunk = 4096
	var table intern.Table
	clients := make([]uint32, len(requests))
	for i, r := range requests {
		clients[i] = intern.Add(&table, r.Client, intern.HashString(r.Client))
	}
	all := make([]int64, len(requests))
	starts := group.Places(slices.Collect(slices.Chunk(clients, chunk)), table.Len(), func(c int, places []uint32) {
		for i, place := range places {
			all[place] = requests[c*chunk+i].Time
		}
	})
	return table.Names(), func(client int) []int64 { return all[starts[client]:starts[client+1]] }
}

// indexOf returns the index of a client's nth request, counting from 0.
func indexOf(requests []Request, client string, nth int) int {
	return slices.IndexFunc(requests, func(r Request) bool {
		if r.Client == client {
			nth--
		}
		return nth < 0
	})
}
