package redis_test

import (
	"encoding/json"
	"testing"

	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/redis"
	"github.com/tocsin/tocsin/sink/sinktest"
)

func TestConformance(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Fixture {
		server := redistest.Start(t)
		do := func(args ...any) { must(t, server.Client.Do(t.Context(), args...).Err()) }
		return sinktest.Fixture{
			Open: func() (sink.Sink, error) {
				return redis.New(redis.Config{Connection: server.Config(), Stream: stream})
			},
			Received: func() ([][]byte, error) {
				entries, err := server.Client.XRange(t.Context(), stream, "-", "+").Result()
				bodies := make([][]byte, len(entries))
				for i := 0; i < len(entries) && err == nil; i++ {
					bodies[i], err = json.Marshal(entries[i].Values)
				}
				return bodies, err
			},
			Break: func() func() {
				do("config", "set", "maxmemory", 1)
				return func() { do("config", "set", "maxmemory", 0) }
			},
			Stall: func() func() {
				do("client", "pause", 60_000, "write")
				return func() { do("client", "unpause") }
			},
		}
	})
}
