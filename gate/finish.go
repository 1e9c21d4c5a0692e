package gate

import "cmp"

// Finish is [Gate.SendAll] and then [Gate.Close], in one exchange. For a gate
// with a short life, that saves a third of the switches between goroutines.
// The gate is closed even if the arguments are bad.
func (g *Gate) Finish(waits, times []int64) error {
	if err := checkBatch(waits, times); err != nil || len(times) == 0 {
		return cmp.Or(err, g.Close())
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	in := g.in
	if in == nil {
		return ErrClosed
	}
	if g.in = nil; g.fault == nil {
		copy(waits, times)
		in <- waits
		close(in) // so the goroutine, having answered, stops without being woken again
		for range g.out {
		}
	}
	return g.fault
}
