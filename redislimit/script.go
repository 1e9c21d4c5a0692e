package redislimit

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/redis/rueidis"

	"example.com/tokengate/bucket"
	"example.com/tokengate/internal/refill"
	"example.com/tokengate/internal/wide"
)

//go:embed take.lua
var source string

// NewLuaScript's scripts are never resent, so a lost reply cannot charge twice.
var script = rueidis.NewLuaScript(source)

// The script adds two parts, and adds a debt to the time, within a double's 53 bits.
const (
	maxParts = 1 << 52
	maxFill  = 100 * 365 * 24 * time.Hour
)

// A codec translates between a rule's units and the script's microseconds.
type codec struct {
	rule  refill.Rule
	parts uint64 // the rule's units in a microsecond
}

func newCodec(l bucket.Limit) (codec, error) {
	rule, err := refill.NewRule(l.Capacity, l.Refill, l.Per)
	switch {
	case err != nil:
		return codec{}, err
	case rule.PerNano > maxParts/1000:
		return codec{}, fmt.Errorf("redislimit: %d tokens per %v is too fine a rate for the server to hold exactly", l.Refill, l.Per)
	case wide.Mul(uint64(maxFill), rule.PerNano).Less(rule.Span):
		return codec{}, fmt.Errorf("redislimit: capacity %d at %d per %v takes over 100 years to fill, more than the server can hold exactly", l.Capacity, l.Refill, l.Per)
	}
	return codec{rule, 1000 * rule.PerNano}, nil
}

// request encodes a call for n tokens. One for 0, or for more than the
// capacity, has no room and so only reads the balance.
func (c *codec) request(n int64) string {
	packed := make([]byte, 0, 7*8)
	put := func(x float64) { packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(x)) }
	putTokens := func(n int64) {
		micros, part := c.rule.Units(n).Div(c.parts)
		put(float64(micros))
		put(float64(part))
	}
	if n == 0 || n > c.rule.Capacity {
		putTokens(0)
		put(-1)
		put(0)
	} else {
		putTokens(n)
		putTokens(c.rule.Capacity - n)
	}
	putTokens(1)
	put(float64(c.parts))
	return string(packed)
}

// An answer is the script's verdict, and the debt that it left.
type answer struct {
	served bool
	debt   wide.Uint
}

func (c *codec) answer(reply rueidis.RedisResult) (answer, error) {
	packed, err := reply.AsBytes()
	if err != nil {
		return answer{}, err
	}
	if len(packed) != 1+2*8 {
		return answer{}, fmt.Errorf("the script's reply has %d bytes", len(packed))
	}
	get := func(at int) uint64 { return uint64(math.Float64frombits(binary.LittleEndian.Uint64(packed[at:]))) }
	return answer{packed[0] == 1, wide.Mul(get(1), c.parts).Add(wide.Uint{Lo: get(9)})}, nil
}
