// Package steps builds package gate in small steps, a file each. To stay short
// they leave out its checks. docs/tutorial.md walks through them.
package steps

import "fmt"

// A Bucket keeps its state in fields, because Take returns after each request.
type Bucket struct{ Capacity, Every, tokens, tick int64 }

// NewBucket returns a full Bucket.
func NewBucket(capacity, every int64) *Bucket {
	return &Bucket{Capacity: capacity, Every: every, tokens: capacity}
}

// Take returns 0 if a request at time t is served, and otherwise the wait.
func (b *Bucket) Take(t int64) int64 {
	arrived := (t - b.tick) / b.Every
	b.tick += arrived * b.Every
	b.tokens = min(b.tokens+arrived, b.Capacity)
	if b.tokens == 0 {
		return b.tick + b.Every - t
	}
	b.tokens--
	return 0
}

// Struct is step 1.
func Struct() error {
	show(NewBucket(2, 5).Take)
	return nil
}

// show prints the answers to the same five requests in every step.
func show(send func(t int64) (wait int64)) {
	fmt.Println([]int64{send(0), send(0), send(0), send(3), send(5)})
}
