package report

import (
	"fmt"
	"time"

	"example.com/tokengate/internal/clientkey"
)

// notes are reasons to doubt the figures.
func (r *Report) notes() []string {
	t, notes := r.Trace, []string{}
	for _, o := range r.allOutcomes() {
		if period := o.Pace.Period(t.Scale); period > 0 && t.Scale.Grain > max(period/time.Duration(o.Pace.Tokens), 1) {
			notes = append(notes, fmt.Sprintf("times are only to the %s, coarser than the refill at %v, so bursts look larger than they were", grainNames[t.Scale.Grain], o.Pace))
			break
		}
	}
	if mostArePrivate(t.Clients) {
		notes = append(notes, "most clients are private or loopback addresses, so probably proxies; try --client x-forwarded-for")
	}
	if t.Unforwarded > 0 {
		notes = append(notes, "the peer stands in for the client of "+plural(t.Unforwarded, "request")+" with no forwarded address")
	}
	return notes
}

var grainNames = map[time.Duration]string{time.Minute: "minute", time.Second: "second", time.Millisecond: "millisecond", time.Microsecond: "microsecond"}

func mostArePrivate(clients []string) bool {
	private, sampled := 0, 0
	for i := 0; i < len(clients); i += 1 + len(clients)/10_000 {
		sampled++
		// The address rule turns ::1 into ::/64.
		if addr, ok := clientkey.Addr(clients[i]); ok &&
			(addr.IsPrivate() || addr.IsLoopback() || addr.IsUnspecified() || addr.IsLinkLocalUnicast()) {
			private++
		}
	}
	return 2*private > sampled
}
