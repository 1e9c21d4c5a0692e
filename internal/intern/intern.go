// Package intern numbers distinct names, from 0 in order of first sight.
//
// It stands in for a map[string]uint32 because it takes a hash worked out on
// another core, and keeps no pointers for the collector to follow.
package intern

import "hash/maphash"

var seed = maphash.MakeSeed()

// Hash hashes a name for [Add].
func Hash(name []byte) uint32 { return uint32(maphash.Bytes(seed, name)) }

// HashString is Hash for a string.
func HashString(name string) uint32 { return uint32(maphash.String(seed, name)) }

// A Table is a set of numbered names. The zero Table is empty.
type Table struct {
	slots []slot // open addressing; a power of two long, at most half full
	ends  []int  // name i is text[ends[i]:ends[i+1]]
	text  []byte
}

type slot struct{ hash, next uint32 } // next is the name's number plus 1; 0 if free

// Len returns the number of names.
func (t *Table) Len() int { return max(0, len(t.ends)-1) }

// Bytes returns name id, which the caller must not change.
func (t *Table) Bytes(id uint32) []byte { return t.text[t.ends[id]:t.ends[id+1]] }

// Names returns every name, by number.
func (t *Table) Names() []string {
	text, names := string(t.text), make([]string, t.Len())
	for id := range names {
		names[id] = text[t.ends[id]:t.ends[id+1]]
	}
	return names
}

// Add returns the number of name, which it adds to t if it is new.
func Add[Text string | []byte](t *Table, name Text, hash uint32) uint32 {
	if 2*len(t.ends) >= len(t.slots) {
		t.grow()
	}
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		s := &t.slots[i]
		if s.next == 0 {
			*s = slot{hash, uint32(len(t.ends))}
			t.text = append(t.text, name...)
			t.ends = append(t.ends, len(t.text))
			return s.next - 1
		}
		if s.hash == hash && string(t.Bytes(s.next-1)) == string(name) {
			return s.next - 1
		}
	}
}

func (t *Table) grow() {
	if t.ends == nil {
		t.ends = []int{0}
	}
	old := t.slots
	t.slots = make([]slot, max(64, 2*len(old)))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.next == 0 {
			continue
		}
		i := s.hash & mask
		for t.slots[i].next != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = s
	}
}
