package redislimit

import (
	"strconv"
	"time"
)

// At returns a copy of l whose script takes the given time for the server's,
// and which remembers no refusals.
func (l *Limiter) At(now time.Time) *Limiter {
	at := *l
	at.lanes, at.refusals = newLanes(l.client), newRefusals()
	at.testTime = func() string { return strconv.FormatInt(now.UnixMicro(), 10) }
	return &at
}

func (l *Limiter) RedisKey(key string) string { return l.redisKey(key) }

// Remembered counts the refusals held.
func (l *Limiter) Remembered() (n int) {
	for i := range l.refusals.shards {
		n += len(l.refusals.shards[i].byKey)
	}
	return n
}

// Refuse makes l remember that key's bucket is empty.
func (l *Limiter) Refuse(key string) {
	memo := l.refusals.about(key, &l.rule)
	memo.note(1, answer{debt: l.rule.Span})
}
