package intern

import "slices"

// A Texts is a list of names in one piece of memory. The zero Texts is empty.
type Texts struct {
	text []byte
	ends []int
}

// Len returns the number of names.
func (t *Texts) Len() int { return len(t.ends) }

// Append adds a copy of name.
func (t *Texts) Append(name []byte) {
	if len(t.ends) == cap(t.ends) { // double, where append would copy five times as much
		t.text, t.ends = slices.Grow(t.text, len(t.text)), slices.Grow(t.ends, len(t.ends))
	}
	t.text = append(t.text, name...)
	t.ends = append(t.ends, len(t.text))
}

// At returns name i, which the caller must not change.
func (t *Texts) At(i int) []byte { return t.text[t.start(i):t.ends[i]] }

func (t *Texts) start(i int) int {
	if i == 0 {
		return 0
	}
	return t.ends[i-1]
}

// Strings returns all the names.
func (t *Texts) Strings() []string {
	text, names := string(t.text), make([]string, t.Len())
	for i := range names {
		names[i] = text[t.start(i):t.ends[i]]
	}
	return names
}

// Reset empties t, and keeps its memory.
func (t *Texts) Reset() { t.text, t.ends = t.text[:0], t.ends[:0] }
