package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/tokengate/gate"
	"example.com/tokengate/sim"
)

func (a *app) decideCommand() *cobra.Command {
	capacity, every := whole{least: 1, most: unbounded}, whole{least: 1, most: unbounded}
	var explain bool
	c := &cobra.Command{
		Use:   "decide --capacity N --every N [flags] TIME...",
		Short: "Print the wait for each of one client's request times; 0 is served",
		Example: `  replay decide --capacity 2 --every 5 0 0 0 3 5 5 12 20 20 20
  replay decide --capacity 1 --every 10 --explain 9 10 11`,
		RunE: func(_ *cobra.Command, args []string) error {
			if capacity.value == 0 || every.value == 0 || len(args) == 0 {
				return usagef("decide needs --capacity, --every and at least one time")
			}
			return a.decide(capacity.value, every.value, args, explain)
		},
	}
	c.Flags().Var(&capacity, "capacity", "tokens that the bucket holds")
	c.Flags().Var(&every, "every", "time between tokens")
	c.Flags().BoolVar(&explain, "explain", false, "print the conversation with the limiter's goroutine")
	return c
}

func (a *app) decide(capacity, every int64, args []string, explain bool) error {
	times := make([]int64, len(args))
	for i, arg := range args {
		var err error
		if times[i], err = parseWhole(arg, 0, unbounded); err != nil {
			return usagef("the time %w", err)
		}
	}
	var text strings.Builder
	f := gate.Limiter
	if explain {
		f = narrated(f, &text)
	}
	waits, err := sim.Decide(f, capacity, every, times)
	if err != nil {
		return err
	}
	if !explain {
		fmt.Fprintln(&text, strings.Trim(fmt.Sprint(waits), "[]"))
	}
	_, err = io.WriteString(a.stdout, text.String())
	return writing(err)
}

// narrated returns f, telling from inside its goroutine what passes through yield.
func narrated(f gate.Func, w io.Writer) gate.Func {
	return func(capacity, every int64, yield gate.Yield) {
		fmt.Fprintf(w, "started  a goroutine, with capacity %d and a token every %d\n", capacity, every)
		t, ok, primed := int64(0), false, false
		f(capacity, every, func(answer int64) (int64, bool) {
			switch {
			case !primed:
				fmt.Fprintln(w, "primed   it has reached its first yield, and waits for a time")
			case answer == 0:
				fmt.Fprintln(w, "  out    0: served")
			default:
				fmt.Fprintf(w, "  out    %d: refused, the next token arrives at %d\n", answer, uint64(t)+uint64(answer))
			}
			if t, ok = yield(answer); ok {
				fmt.Fprintf(w, "  in     time %d\n", t)
			}
			primed = true
			return t, ok
		})
		fmt.Fprintln(w, "closed   yield said to stop, and the limiter returned")
	}
}
