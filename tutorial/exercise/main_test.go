package main

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/matryer/is"
	"go.uber.org/goleak"

	"example.com/tokengate/gate"
	"example.com/tokengate/sim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTheReferencePasses(t *testing.T) { is.New(t).NoErr(check(gate.Limiter)) }

func TestALeakIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		err := check(func(capacity, every int64, yield gate.Yield) {
			gate.Limiter(capacity, every, yield)
			<-release
		})
		is.New(t).True(errors.Is(err, sim.ErrLeak))
	})
}
