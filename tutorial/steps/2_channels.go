package steps

func serve(capacity, every int64, in <-chan int64, out chan<- int64) {
	tokens, tick := capacity, int64(0)
	for {
		t := <-in
		arrived := (t - tick) / every
		tick += arrived * every
		tokens = min(tokens+arrived, capacity)
		if tokens == 0 {
			out <- tick + every - t
		} else {
			tokens--
			out <- 0
		}
	}
}

// Channels is step 2. It leaves its goroutine behind; step 4 mends that.
func Channels() error {
	in, out := make(chan int64), make(chan int64)
	go serve(2, 5, in, out)
	show(func(t int64) int64 { in <- t; return <-out })
	return nil
}
