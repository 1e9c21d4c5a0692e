package main

import (
	"bufio"
	"io"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/tokengate/sim"
)

func (a *app) trafficCommand() *cobra.Command {
	var seed uint64
	n, clients := whole{1000, 0, math.MaxInt32}, whole{3, 1, math.MaxInt32}
	c := &cobra.Command{
		Use:     "traffic [flags]",
		Short:   "Print made-up bursty traffic as CSV, with times in milliseconds",
		Example: "  replay traffic --seed 1 -n 1000 --clients 3 | replay --capacity 20 --every 200",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("traffic takes only flags, not %q", args[0])
			}
			requests, err := sim.Traffic(seed, int(n.value), int(clients.value))
			if err != nil {
				return usageError{err}
			}
			return writing(writeTraffic(a.stdout, requests))
		},
	}
	c.Flags().Uint64Var(&seed, "seed", 1, "the same seed `N` gives the same traffic")
	c.Flags().VarP(&n, "requests", "n", "number of requests")
	c.Flags().Var(&clients, "clients", "number of clients")
	return c
}

func writeTraffic(to io.Writer, requests []sim.Request) error {
	w := bufio.NewWriterSize(to, 64<<10)
	_, _ = w.WriteString("client,time\n") // Flush reports any error
	for _, r := range requests {
		row := append(append(w.AvailableBuffer(), r.Client...), ',')
		_, _ = w.Write(append(strconv.AppendInt(row, r.Time, 10), '\n'))
	}
	return w.Flush()
}
