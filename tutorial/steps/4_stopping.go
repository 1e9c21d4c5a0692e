package steps

import (
	"fmt"
	"regexp"

	"go.uber.org/goleak"
)

// Stopping is step 4.
func Stopping() error {
	in, out := make(chan int64), make(chan int64)
	go func() {
		defer close(out) // "I have finished"
		b := NewBucket(2, 5)
		out <- 0
		for t := range in {
			out <- b.Take(t)
		}
	}()
	<-out
	show(func(t int64) int64 { in <- t; return <-out })

	fmt.Println("before:", leaks())
	close(in) // "stop"
	<-out     // wait until it has
	fmt.Println("after: ", leaks())
	return nil
}

// leaks returns the gist of goleak's report, without the stack.
func leaks() string {
	if err := goleak.Find(); err != nil {
		return "goleak found a goroutine " + regexp.MustCompile(`in state [^,]+`).FindString(err.Error())
	}
	return "no leak"
}
