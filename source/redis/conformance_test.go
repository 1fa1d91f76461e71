package redis_test

import (
	"context"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/redis"
	"github.com/tocsin/tocsin/source/sourcetest"
)

func TestConformance(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T) sourcetest.Fixture {
		server := redistest.Start(t)
		return sourcetest.Fixture{
			Open: func() (source.Source, error) {
				return redis.New(redis.Config{Connection: server.Config(), Stream: stream, Group: group})
			},
			Publish: func(ctx context.Context, data []byte) error {
				object, err := event.OfJSON(string(data))
				if err != nil {
					return err
				}
				var fields []string
				for name, value := range object.Members() {
					fields = append(fields, name, value.Text())
				}
				return server.Client.XAdd(ctx, &goredis.XAddArgs{Stream: stream, Values: fields}).Err()
			},
			Redelivers: true,
		}
	})
}
