package intern

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// ByName returns the numbers of names, in the order of the names.
func ByName(names []string) []int {
	// Most comparisons are settled by the eight bytes after the prefix that all
	// names share, and so need not fetch the names.
	shared := 0
	if len(names) > 0 {
		shared = len(names[0])
	}
	for _, name := range names {
		for shared = min(shared, len(name)); name[:shared] != names[0][:shared]; {
			shared--
		}
	}
	type entry struct {
		start uint64
		id    int
	}
	entries := make([]entry, len(names))
	for id, name := range names {
		var start [8]byte
		copy(start[:], name[shared:])
		entries[id] = entry{binary.BigEndian.Uint64(start[:]), id}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return strings.Compare(names[a.id], names[b.id])
	})
	order := make([]int, len(names))
	for i, e := range entries {
		order[i] = e.id
	}
	return order
}
