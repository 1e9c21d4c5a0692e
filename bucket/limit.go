package bucket

import (
	"fmt"
	"math/big"
	"strings"
	"time"

	"example.com/tokengate/internal/refill"
)

// A Limit is a bucket of Capacity tokens that gains Refill tokens every Per,
// smoothly. All three must be above 0.
type Limit struct {
	Capacity, Refill int64
	Per              time.Duration
}

func (l Limit) rule() (refill.Rule, error) { return refill.NewRule(l.Capacity, l.Refill, l.Per) }

// ParseLimit reads a rate written as count/period, such as "10/s", "100/min",
// "0.5/s", "3/10s", "5000/h", "1000/day" or "1/1h30m". It never rounds.
func ParseLimit(capacity int64, rate string) (Limit, error) {
	countText, periodText, _ := strings.Cut(rate, "/")
	count, period := parseDecimal(countText), parsePeriod(periodText)
	if count == nil || period == nil {
		return Limit{}, fmt.Errorf("bucket: rate %q is not a count above 0 per period, such as 10/s, 100/min or 3/10s", rate)
	}
	// Keep the numbers as they were written, 30 per minute, where they fit.
	tokens := new(big.Int).Mul(count.Num(), period.Denom())
	nanos := new(big.Int).Mul(count.Denom(), period.Num())
	if !tokens.IsInt64() || !nanos.IsInt64() {
		lowest := new(big.Rat).SetFrac(tokens, nanos)
		if tokens, nanos = lowest.Num(), lowest.Denom(); !tokens.IsInt64() || !nanos.IsInt64() {
			return Limit{}, fmt.Errorf("bucket: rate %q is too large, too small or too precise to hold exactly", rate)
		}
	}
	l := Limit{capacity, tokens.Int64(), time.Duration(nanos.Int64())}
	if _, err := l.rule(); err != nil {
		return Limit{}, err
	}
	return l, nil
}

const decimalDigits = "0123456789."

// parseDecimal returns nil unless text is a plain decimal number above 0.
func parseDecimal(text string) *big.Rat {
	text = strings.TrimSpace(text)
	if len(text) > 64 || strings.Trim(text, decimalDigits) != "" {
		return nil
	}
	if n, ok := new(big.Rat).SetString(text); ok && n.Sign() > 0 {
		return n
	}
	return nil
}

// parsePeriod returns nanoseconds, or nil unless text is a period above 0.
func parsePeriod(text string) *big.Rat {
	text = strings.ToLower(strings.TrimSpace(text))
	name := strings.TrimLeft(text, decimalDigits)
	unit := unitNamed(strings.TrimSpace(name))
	if unit == 0 {
		if d, err := time.ParseDuration(text); err == nil && d > 0 {
			return big.NewRat(int64(d), 1)
		}
		return nil
	}
	n := big.NewRat(1, 1)
	if name != text {
		if n = parseDecimal(strings.TrimSuffix(text, name)); n == nil {
			return nil
		}
	}
	return n.Mul(n, big.NewRat(int64(unit), 1))
}

func unitNamed(name string) time.Duration {
	switch name {
	case "ns":
		return time.Nanosecond
	case "us", "µs":
		return time.Microsecond
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	}
	return 0
}
