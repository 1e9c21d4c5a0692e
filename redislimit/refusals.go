package redislimit

import (
	"sync"
	"time"

	"example.com/tokengate/internal/namehash"
	"example.com/tokengate/internal/refill"
	"example.com/tokengate/internal/wide"
)

// refusals remembers the buckets that have refused a call. Other processes can
// only take tokens, so whatever the remembered bucket refuses, the server would.
type refusals struct {
	start  time.Time
	shards *[64]refusalShard
}

const refusalsPerShard = 1024 // 65,536 keys in all

type refusalShard struct {
	mu    sync.Mutex
	byKey map[namehash.Hash]refusal
	_     [48]byte // a cache line each
}

type refusal struct {
	least int64 // the smallest call refused; smaller ones still ask
	state refill.State
}

func newRefusals() refusals { return refusals{time.Now(), new([64]refusalShard)} }

func (r *refusals) elapsed() int64 { return max(0, int64(time.Since(r.start))) }

// A memo is one call's view of the refusals. Its time is from before the call
// is sent, so a refusal is remembered for too short a time, never too long.
type memo struct {
	shard *refusalShard
	rule  *refill.Rule
	key   namehash.Hash
	now   refill.Moment
}

func (r *refusals) about(key string, rule *refill.Rule) memo {
	k := namehash.String(key)
	return memo{&r.shards[k.Shard(len(r.shards))], rule, k, rule.At(wide.From(r.elapsed()))}
}

// refuses reports whether a call for n is certain to be refused.
func (m *memo) refuses(n int64) (refill.State, bool) {
	m.shard.mu.Lock()
	defer m.shard.mu.Unlock()
	r, known := m.shard.byKey[m.key]
	if known && r.state.Full(m.now) {
		delete(m.shard.byKey, m.key)
		return refill.State{}, false
	}
	return r.state, known && n >= r.least && !m.rule.Take(&r.state, m.now, n)
}

// note remembers a refusal, and keeps a remembered bucket up to date.
func (m *memo) note(n int64, a answer) {
	s := m.shard
	s.mu.Lock()
	defer s.mu.Unlock()
	r, known := s.byKey[m.key]
	switch {
	case !known && (a.served || a.debt.IsZero()):
		return
	case !known:
		s.makeRoom()
		r.least = n
	case !a.served:
		r.least = min(r.least, n)
	}
	r.state = refill.Owing(a.debt, m.now)
	s.byKey[m.key] = r
}

// makeRoom forgets a refusal at random if need be, which costs only a round trip.
func (s *refusalShard) makeRoom() {
	if s.byKey == nil {
		s.byKey = map[namehash.Hash]refusal{}
	}
	if len(s.byKey) < refusalsPerShard {
		return
	}
	for key := range s.byKey {
		delete(s.byKey, key)
		return
	}
}
