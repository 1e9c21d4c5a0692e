package redislimit

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
)

// A lane is the way to one server or, in a cluster, to a range of slots, so
// that a frozen node holds up little but its own keys.
type lane struct {
	calls    chan *call    // to idle couriers
	couriers chan struct{} // a semaphore: it bounds the calls that a frozen server can strand

	away      atomic.Bool // the fallback is answering
	probing   atomic.Bool
	lastProbe atomic.Int64 // in the refusals' time
}

const (
	clusterSlots = 16384
	probeEvery   = 100 * time.Millisecond
)

func newLanes(client rueidis.Client) []lane {
	count, width := 1, 1024
	if client.Mode() == rueidis.ClientModeCluster {
		count, width = 16, 256
	}
	lanes := make([]lane, count)
	for i := range lanes {
		lanes[i].calls, lanes[i].couriers = make(chan *call), make(chan struct{}, width)
	}
	return lanes
}

func (l *Limiter) laneOf(redisKey string) *lane {
	if len(l.lanes) == 1 {
		return &l.lanes[0]
	}
	command := l.client.B().Get().Key(redisKey).Build() // never sent: only its slot is wanted
	return &l.lanes[int(command.Slot())%clusterSlots*len(l.lanes)/clusterSlots]
}

// fallBack sends a lane's calls to the local limiter.
func (l *Limiter) fallBack(lane *lane, redisKey string, cause error) {
	if !lane.away.Swap(true) {
		slog.Warn("redislimit: limiting locally while the server is away", "limiter", l.name, "error", cause)
	}
	l.probe(lane, redisKey)
}

// probe checks in the background, at no charge, whether the server is back.
func (l *Limiter) probe(lane *lane, redisKey string) {
	now, last := l.refusals.elapsed(), lane.lastProbe.Load()
	if last != 0 && now-last < int64(probeEvery) || lane.probing.Swap(true) {
		return
	}
	lane.lastProbe.Store(now)
	go func() {
		defer lane.probing.Store(false)
		_, err := l.run(redisKey, 0)
		if !isOutage(err) && l.refusals.elapsed()-now < int64(l.timeout) && lane.away.Swap(false) {
			slog.Info("redislimit: the server is back", "limiter", l.name)
		}
	}()
}
