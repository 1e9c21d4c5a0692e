package steps

// Handshake is step 3.
func Handshake() error {
	in, out := make(chan int64), make(chan int64)
	go func() {
		b, answer := NewBucket(2, 5), int64(0)
		for {
			out <- answer // the first time round, this only says "primed"
			t := <-in
			answer = b.Take(t)
		}
	}()
	<-out // Python's next(g)
	show(func(t int64) int64 { in <- t; return <-out })
	return nil
}
