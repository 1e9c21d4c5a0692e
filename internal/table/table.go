// Package table is the hash table under bucket.Keyed.
//
// A slot holds a hash of the key, not the key, beside the bucket. So
// its size does not depend on the key's length, a look-up costs one cache miss,
// and the collector has nothing to scan. Unlike a built-in map, it can also be
// swept a little at a time, and shrinks.
package table

import (
	"iter"

	"example.com/tokengate/internal/namehash"
	"example.com/tokengate/internal/refill"
)

// A Key is the hash of a key.
type Key = namehash.Hash

// A Table maps Keys to buckets, by linear probing. It is not safe for
// concurrent use. The zero Table is empty.
type Table struct {
	slots  []slot
	live   int
	cursor int // where the sweep goes on
	peak   int // the most keys held since the sweep last came round
}

type slot struct {
	a       uint64 // with b, the Key; spelled out so that warm can have its padding
	b, warm uint32
	state   refill.State
}

func (s *slot) key() Key   { return Key{A: s.a, B: s.b} }
func (s *slot) free() bool { return s.a == 0 }

const minSlots = 16

// Len returns the number of keys.
func (t *Table) Len() int { return t.live }

// Warm starts fetching k's slot into the cache, to overlap with whatever the
// caller does before Find. Go has no prefetch, but the CPU does not wait for a
// store as it would for a load.
func (t *Table) Warm(k Key) {
	if len(t.slots) > 0 {
		t.slots[k.Slot(len(t.slots))].warm = 0
	}
}

// Find returns k's bucket, or nil. It is valid until the table next changes.
func (t *Table) Find(k Key) *refill.State {
	if len(t.slots) == 0 {
		return nil
	}
	if s := &t.slots[t.probe(k)]; !s.free() {
		return &s.state
	}
	return nil
}

// probe returns the slot that holds k, or else the free one where it belongs.
func (t *Table) probe(k Key) int {
	i := k.Slot(len(t.slots))
	for t.slots[i].key() != k && !t.slots[i].free() {
		i = t.after(i)
	}
	return i
}

func (t *Table) after(i int) int {
	if i++; i == len(t.slots) {
		return 0
	}
	return i
}

// Insert adds k, which must be absent.
func (t *Table) Insert(k Key, state refill.State) {
	t.live++
	t.peak = max(t.peak, t.live)
	if 4*t.live > 3*len(t.slots) {
		t.resize()
	}
	t.slots[t.probe(k)] = slot{a: k.A, b: k.B, state: state}
}

// resize leaves the table 57% full. Growing in such small steps, from 75%,
// holds a key to between 43 and 56 bytes.
func (t *Table) resize() {
	old := t.slots
	t.slots, t.cursor = make([]slot, max(minSlots, t.live*7/4)), 0
	for _, s := range old {
		if !s.free() {
			t.slots[t.probe(s.key())] = s
		}
	}
}

// Delete removes k, which must be present.
func (t *Table) Delete(k Key) { t.vacate(t.probe(k)) }

// vacate frees a slot, and moves back any later keys whose probes would cross
// the hole. That leaves no tombstones to clear.
func (t *Table) vacate(hole int) {
	for i := t.after(hole); !t.slots[i].free(); i = t.after(i) {
		home := t.slots[i].key().Slot(len(t.slots))
		if t.distance(home, i) >= t.distance(hole, i) {
			t.slots[hole], hole = t.slots[i], i
		}
	}
	t.slots[hole] = slot{}
	t.live--
}

func (t *Table) distance(from, to int) int {
	if to < from {
		to += len(t.slots)
	}
	return to - from
}

// From visits every bucket once, starting at a place that hash picks. The loop
// may change the buckets but not the set of keys.
func (t *Table) From(hash uint64) iter.Seq2[Key, *refill.State] {
	return func(yield func(Key, *refill.State) bool) {
		i := Key{A: hash}.Slot(len(t.slots))
		for range t.slots {
			if s := &t.slots[i]; !s.free() && !yield(s.key(), &s.state) {
				return
			}
			i = t.after(i)
		}
	}
}

// One step of the sweep ends when it has passed sweepKeep buckets in use, and
// sweepBonus more for each that it forgot, or has looked at sweepMost slots. So
// it costs little while there is nothing to find, and hurries after a spike.
const (
	sweepKeep  = 32
	sweepBonus = 4
	sweepMost  = 4096
)

// Sweep forgets some of the buckets that are full, and returns how many.
func (t *Table) Sweep(now refill.Moment) (forgotten int) {
	// Judging by the peak, not the present, spares a table that fills again
	// between sweeps from shrinking and growing each time.
	if len(t.slots) > max(4*minSlots, 8*t.peak) {
		return t.shrink(now)
	}
	for looked, kept := 0, 0; looked < sweepMost && kept < sweepKeep+sweepBonus*forgotten; looked++ {
		if t.cursor == len(t.slots) {
			t.cursor, t.peak = 0, t.live
			break
		}
		switch s := &t.slots[t.cursor]; {
		case s.free():
			t.cursor++
		case s.state.Full(now):
			t.vacate(t.cursor) // another key may move in, so the cursor stays
			forgotten++
		default:
			t.cursor++
			kept++
		}
	}
	return forgotten
}

// shrink forgets every full bucket first. Those that the sweep has yet to reach
// have hashes close together, and in a smaller table would form one long run.
func (t *Table) shrink(now refill.Moment) (forgotten int) {
	for i := range t.slots {
		if s := &t.slots[i]; !s.free() && s.state.Full(now) {
			*s = slot{}
			forgotten++
		}
	}
	t.live -= forgotten
	t.resize()
	return forgotten
}
