// Samplelog prints a made-up access log to try replay on: a day at a small shop,
// with ordinary visitors and four clients that guess passwords.
package main

import (
	"bufio"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"time"
)

type line struct {
	second          int
	client, request string
	status          int
}

func main() {
	random := rand.New(rand.NewPCG(1, 2))
	var lines []line
	for n := range 400 {
		lines = append(lines, visit(random, fmt.Sprint([]string{"192.0.2.", "198.51.100."}[n%2], 1+n/2))...)
	}
	for n, guesses := range []int{420, 260, 150, 110} {
		second := 3600 * (2 + 5*n)
		for range guesses {
			second += random.IntN(14)
			lines = append(lines, line{second, fmt.Sprint("203.0.113.", 1+n), "POST /login", 401})
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return a.second - b.second })

	w := bufio.NewWriter(os.Stdout)
	for _, l := range lines {
		at := time.Date(2026, 3, 2, 0, 0, l.second, 0, time.UTC).Format("02/Jan/2006:15:04:05 -0700")
		fmt.Fprintf(w, "%s - - [%s] \"%s HTTP/1.1\" %d %d\n", l.client, at, l.request, l.status, 300+random.IntN(20_000))
	}
	if err := w.Flush(); err != nil {
		log.Fatal(err)
	}
}

// visit logs in, perhaps after some typing errors, and looks at a few pages.
func visit(random *rand.Rand, client string) (lines []line) {
	second := random.IntN(42_000) + random.IntN(42_000) // busiest around noon
	for random.IntN(4) == 0 {
		lines = append(lines, line{second, client, "POST /login", 401})
		second += 3 + random.IntN(10)
	}
	lines = append(lines, line{second, client, "POST /login", 303})
	for range 1 + random.IntN(6) {
		second += 2 + random.IntN(60)
		lines = append(lines, line{second, client, fmt.Sprint("GET /products/", random.IntN(50)), 200})
		for range random.IntN(7) {
			lines = append(lines, line{second, client, fmt.Sprintf("GET /static/%d.jpg", random.IntN(200)), 200})
		}
	}
	return lines
}
