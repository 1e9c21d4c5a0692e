// Package report puts outcomes into words, for a terminal, a page, a program or
// a spreadsheet. The text and the page are two renderings of one document.
package report

import (
	"fmt"
	"net/netip"
	"strings"
	"time"

	"example.com/tokengate/internal/policy"
	"example.com/tokengate/internal/trace"
)

// A Report is the result of a replay or of a fit.
type Report struct {
	Trace    *trace.Trace
	Outcomes []*policy.Outcome // of a replay
	Fit      *policy.Fit       // or else a fit
	Global   bool
	Command  []string // that made it, for the page
}

// A section is a part of the document. Whatever it holds from the input has
// been through Escape. The fields are exported for the page's template.
type section struct {
	Title string
	Facts []fact
	Table *table
	Lines []string
	Code  []snippet
}

type fact struct{ Name, Value string }

type table struct {
	Head  []string
	Right []bool // which columns hold numbers
	Rows  [][]string
}

// newTable takes the column names, with a ">" before those that hold numbers.
func newTable(head ...string) *table {
	t := &table{}
	for _, column := range head {
		name, right := strings.CutPrefix(column, ">")
		t.Head, t.Right = append(t.Head, name), append(t.Right, right)
	}
	return t
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells[:len(t.Head)]) }

// Featured returns the one policy to show in detail: the suggested fit, or in a
// sweep the mildest that refuses anything.
func (r *Report) Featured() *policy.Outcome {
	if r.Fit != nil {
		return r.Fit.Suggested
	}
	best := r.Outcomes[0]
	for _, o := range r.Outcomes {
		if o.Refused > 0 && (best.Refused == 0 || o.Refused < best.Refused) {
			best = o
		}
	}
	return best
}

func (r *Report) isSweep() bool { return len(r.Outcomes) > 1 }

// overview is what was read, and the comparison if there is one.
func (r *Report) overview() []section {
	read := section{Facts: r.readFacts()}
	for _, note := range r.notes() {
		read.Facts = append(read.Facts, fact{"Note", note})
	}
	switch {
	case r.Fit != nil:
		return []section{read, r.fitRows(), r.heaviest()}
	case r.isSweep():
		return []section{read, r.sweep()}
	}
	return []section{read}
}

func (r *Report) readFacts() []fact {
	t := r.Trace
	format := Escape(strings.Join(t.Formats, "; "))
	if t.Files > 1 {
		format += fmt.Sprintf(", in %d files", t.Files)
	}
	if t.Scale.Inferred != "" {
		format += "; times taken as " + t.Scale.Inferred
	}
	facts := []fact{
		{"Format", format},
		{"Read", fmt.Sprintf("%s from %s; %s skipped", plural(t.Requests, "request"), plural(len(t.Clients), "client"), plural(t.Skipped, "line"))},
	}
	if t.Filtered > 0 {
		facts = append(facts, fact{"Filtered", plural(t.Filtered, "other request") + " left out"})
	}
	return append(facts, fact{"Span", span(t)})
}

// notes are reasons to doubt the figures.
func (r *Report) notes() []string {
	t, notes := r.Trace, []string{}
	for _, o := range r.allOutcomes() {
		if period := o.Pace.Period(t.Scale); period > 0 && t.Scale.Grain > max(period/time.Duration(o.Pace.Tokens), 1) {
			notes = append(notes, fmt.Sprintf("times are only to the %s, coarser than the refill at %v, so bursts look larger than they were", grainNames[t.Scale.Grain], o.Pace))
			break
		}
	}
	if mostArePrivate(t.Clients) {
		notes = append(notes, "most clients are private or loopback addresses, so probably proxies; try --client x-forwarded-for")
	}
	if t.Unforwarded > 0 {
		notes = append(notes, "the peer stands in for the client of "+plural(t.Unforwarded, "request")+" with no forwarded address")
	}
	return notes
}

var grainNames = map[time.Duration]string{time.Minute: "minute", time.Second: "second", time.Millisecond: "millisecond", time.Microsecond: "microsecond"}

func mostArePrivate(clients []string) bool {
	private, sampled := 0, 0
	for i := 0; i < len(clients); i += 1 + len(clients)/10_000 {
		sampled++
		// The address rule turns ::1 into ::/64.
		if addr, err := netip.ParseAddr(strings.TrimSuffix(clients[i], "/64")); err == nil &&
			(addr.IsPrivate() || addr.IsLoopback() || addr.IsUnspecified() || addr.IsLinkLocalUnicast()) {
			private++
		}
	}
	return 2*private > sampled
}

func (r *Report) allOutcomes() []*policy.Outcome {
	if r.Fit == nil {
		return r.Outcomes
	}
	var all []*policy.Outcome
	for _, rate := range r.Fit.Rates {
		for _, row := range rate.Rows {
			all = append(all, row.Outcome)
		}
		if rate.Gap != nil {
			all = append(all, rate.Gap.Outcome)
		}
	}
	return all
}

func (r *Report) sweep() section {
	head := []string{">capacity", "refill", ">served", ">refused", ">share", ">clients refused", ">total wait"}
	if r.Trace.HasCosts() {
		head = append(head, ">above capacity")
	}
	t := newTable(head...)
	for _, o := range r.Outcomes {
		t.add(count(o.Capacity), o.Pace.String(), count(o.Served), count(o.Refused), percent(o.Refused, r.Trace.Requests),
			count(o.ClientsRefused), totalWait(o, r.Trace.Scale), count(o.TooLarge))
	}
	return section{Title: "Limits compared", Table: t}
}

// verdict is what one policy did.
func (r *Report) verdict(o *policy.Outcome) section {
	t := r.Trace
	share := func(n int) string { return fmt.Sprintf("%s (%s)", count(n), percent(n, t.Requests)) }
	facts := []fact{{"Limit", o.String()}}
	switch {
	case r.Fit != nil:
		facts = []fact{{"Suggested", o.String()}, {"Why", r.Fit.Reason}}
	case r.isSweep():
		facts = append(facts, fact{"Why", "Of those compared, it refuses the least while refusing anything, if any does."})
	}
	facts = append(facts, fact{"Served", share(o.Served)}, fact{"Refused", share(o.Refused)})
	if o.TooLarge > 0 {
		facts = append(facts, fact{"Too large", count(o.TooLarge) + " of those cost more than the capacity, and add no wait"})
	}
	return section{Facts: append(facts,
		fact{"Affected", fmt.Sprintf("%s of %s (%s)", count(o.ClientsRefused), plural(len(t.Clients), "client"), percent(o.ClientsRefused, len(t.Clients)))},
		fact{"Total wait", totalWait(o, t.Scale)},
	)}
}

// A refusal is a line in the list of the most refused clients.
type refusal struct {
	client, path    string
	served, refused int
}

func (r *Report) refusals(o *policy.Outcome) []refusal {
	clients := o.MostRefused(10)
	list := make([]refusal, len(clients))
	for i, path := range r.Trace.CommonestPaths(clients) {
		refused := o.RefusedOf(clients[i])
		list[i] = refusal{r.Trace.Clients[clients[i]], path, len(r.Trace.Times(clients[i])) - refused, refused}
	}
	return list
}

func (r *Report) mostRefused(o *policy.Outcome) section {
	if o.Refused == 0 {
		return section{Lines: []string{"This limit leaves nobody out: it would have refused nothing."}}
	}
	list := r.refusals(o)
	head := []string{"client", ">served", ">refused", "commonest path"}
	if !anyPath(list) {
		head = head[:3]
	}
	t := newTable(head...)
	for _, line := range list {
		t.add(shorten(line.client), count(line.served), count(line.refused), shorten(line.path))
	}
	return section{Title: "Most refused clients", Table: t}
}

func anyPath(list []refusal) bool {
	for _, line := range list {
		if line.path != "" {
			return true
		}
	}
	return false
}
