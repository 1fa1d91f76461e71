package pulsar_test

import (
	"context"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/pulsartest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/pulsar"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
	pulsarsource "github.com/tocsin/tocsin/source/pulsar"
	"github.com/tocsin/tocsin/source/sourcetest"
)

func TestConformance(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Fixture {
		url, topic, double := pulsartest.Target(t)
		cfg := pulsar.Config{URL: url, Topic: topic, Log: quiet}
		f := sinktest.Fixture{Received: subscribe(t, url, topic)}
		if double != nil {
			cfg.Timeout = time.Second
			f.Break = func() func() { return double.FailSends(pulsartest.PersistenceError) }
			f.Stall = double.Silence
		}
		f.Open = func() (sink.Sink, error) { return pulsar.New(cfg) }
		return f
	})
}

// subscribe reads a topic as a consumer does, which serves for a real broker too.
func subscribe(t *testing.T, url, topic string) (received func() ([][]byte, error)) {
	t.Helper()
	src, err := pulsarsource.New(pulsarsource.Config{URL: url, Topic: topic, Subscription: "suite"})
	must(t, err)
	t.Cleanup(func() { _ = src.Close() })
	state := sourcetest.NewState(t)
	state.Log = quiet
	must(t, src.Open(context.WithoutCancel(t.Context()), state))
	var bodies [][]byte
	return func() ([][]byte, error) {
		for dst, more := make([]source.Message, 256), true; more; {
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			n, _ := src.Read(ctx, dst) // it ends by timing out
			cancel()
			for _, m := range dst[:n] {
				bodies = append(bodies, m.Data)
			}
			more = n > 0
		}
		return bodies, nil
	}
}
