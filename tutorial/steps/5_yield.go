package steps

import "example.com/tokengate/gate"

// Yield is step 5.
func Yield() error {
	in, out := make(chan int64), make(chan int64)
	yield := func(answer int64) (int64, bool) {
		out <- answer
		t, ok := <-in
		return t, ok
	}
	go func() {
		defer close(out)
		gate.Limiter(2, 5, yield)
	}()
	<-out
	show(func(t int64) int64 { in <- t; return <-out })
	close(in)
	<-out
	return nil
}
