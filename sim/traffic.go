package sim

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"strconv"
)

const maxTraffic = 200_000_000 // about 5 GB of requests

// Traffic makes n requests, at most 200 million, from up to the given number
// of clients, the same on every machine for one seed. Times never decrease;
// think of them as milliseconds. Requests come in bursts, and clients with low
// numbers send the most and the longest.
func Traffic(seed uint64, n, clients int) ([]Request, error) {
	if n < 0 || n > maxTraffic {
		return nil, fmt.Errorf("sim: the number of requests must be from 0 to %d, not %d", maxTraffic, n)
	}
	if clients < 1 {
		return nil, fmt.Errorf("sim: the number of clients must be at least 1, not %d", clients)
	}
	// Only PCG's raw output and integer arithmetic are used, as neither varies
	// with the machine or the Go release.
	source := rand.NewPCG(seed, 0)
	below := func(n uint64) uint64 {
		value, _ := bits.Mul64(source.Uint64(), n)
		return value
	}

	requests := make([]Request, 0, n)
	now := int64(0)
	for len(requests) < n {
		client, burst := below(uint64(clients)), 1+below(3)
		if below(8) == 0 { // a heavy client, in a hurry
			client, burst = below(1+below(1+uint64(clients)/8)), 5+below(40)
		}
		name := "client-" + strconv.FormatUint(client+1, 10)
		pace := uint64(1) << below(6)
		for range min(int(burst), n-len(requests)) {
			requests = append(requests, Request{name, now})
			now += int64(below(pace + 1))
		}
		now += int64(below(uint64(4) << below(10)))
	}
	return requests, nil
}
