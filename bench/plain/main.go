// Plain is the program that one would write in place of replay: the standard
// library's readers, time.Parse, and a map of x/time/rate limiters.
//
// Usage: plain FORMAT FILE [PATTERN]
package main

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

const accessTime = "02/Jan/2006:15:04:05 -0700"

func main() {
	file, err := os.Open(os.Args[2])
	check(err)
	limiters, served := map[string]*rate.Limiter{}, 0
	read(os.Args[1], file, func(client string, at time.Time) {
		l := limiters[client]
		if l == nil {
			l = rate.NewLimiter(1, 10)
			limiters[strings.Clone(client)] = l
		}
		if l.AllowN(at, 1) {
			served++
		}
	})
	fmt.Println(len(limiters), "clients,", served, "served")
}

func read(format string, file io.Reader, request func(client string, at time.Time)) {
	if format == "csv" || format == "tsv" {
		readTable(format, file, request)
		return
	}
	var pattern *regexp.Regexp
	if format == "pattern" {
		pattern = regexp.MustCompile(os.Args[3])
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 64<<10), 1<<20)
	for lines.Scan() {
		switch format {
		case "access":
			client, rest, _ := strings.Cut(lines.Text(), " ")
			request(client, parse(accessTime, rest[strings.IndexByte(rest, '[')+1:strings.IndexByte(rest, ']')]))
		case "pattern":
			match := pattern.FindStringSubmatch(lines.Text())
			request(match[1], parse(accessTime, match[2]))
		case "haproxy":
			f := strings.SplitN(lines.Text(), " ", 8)
			request(f[5][:strings.LastIndexByte(f[5], ':')], parse("[02/Jan/2006:15:04:05.000]", f[6]))
		case "alb":
			f := strings.SplitN(lines.Text(), " ", 5)
			request(f[3][:strings.LastIndexByte(f[3], ':')], parse(time.RFC3339, f[1]))
		case "w3c":
			if f := strings.SplitN(lines.Text(), " ", 8); f[0][0] != '#' {
				request(f[6], parse(time.DateTime, f[0]+" "+f[1]))
			}
		case "json":
			var entry struct {
				TS      float64
				Request struct {
					ClientIP string `json:"client_ip"`
				}
			}
			check(json.Unmarshal(lines.Bytes(), &entry))
			request(entry.Request.ClientIP, time.Unix(0, int64(entry.TS*1e9)))
		}
	}
	check(lines.Err())
}

func readTable(format string, file io.Reader, request func(client string, at time.Time)) {
	rows := csv.NewReader(bufio.NewReaderSize(file, 64<<10))
	if rows.ReuseRecord = true; format == "tsv" {
		rows.Comma = '\t'
	}
	_, err := rows.Read() // the header
	check(err)
	for row, err := rows.Read(); err != io.EOF; row, err = rows.Read() {
		check(err)
		request(row[0], parse(time.RFC3339, row[1]))
	}
}

func parse(layout, text string) time.Time {
	at, err := time.Parse(layout, text)
	check(err)
	return at
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
