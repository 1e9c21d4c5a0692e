package runner

import "example.com/tokengate/internal/wide"

// Sum counts the answers above 0, and adds them up.
func Sum(waits []int64) (refused int, waited wide.Uint) {
	for _, wait := range waits {
		wait = max(wait, 0)
		waited = waited.Add(wide.From(wait))
		refused += int(min(wait, 1))
	}
	return refused, waited
}
