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

	// Several bursts are under way at once, and each request continues one of
	// them. The clock counts in parts of a millisecond, one for each.
	bursts := make([]burst, min(1+clients/8, 1024))
	requests, clock := make([]Request, n), uint64(0)
	for i := range requests {
		b := &bursts[below(uint64(len(bursts)))]
		if b.left == 0 {
			client, length := below(uint64(clients)), 1+below(3)
			if below(8) == 0 { // a heavy client
				client, length = below(1+below(1+uint64(clients)/8)), 5+below(40)
			}
			*b = burst{"client-" + strconv.FormatUint(client+1, 10), length, 1 << below(6)}
		}
		requests[i] = Request{b.client, int64(clock / uint64(len(bursts)))}
		clock += below(b.pace + 1)
		if b.left--; b.left == 0 {
			clock += below(4 << below(10))
		}
	}
	return requests, nil
}

type burst struct {
	client     string
	left, pace uint64
}
