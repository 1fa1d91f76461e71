package redis_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/source/redis"
)

func expectLag(t *testing.T, s *redis.Source, events int64, age time.Duration) {
	t.Helper()
	lag, err := s.Lag(t.Context())
	if err != nil || lag.Events != events || lag.Age < age || lag.Age > age+patience || age == 0 && events == 0 && lag.Age != 0 {
		t.Errorf("got %+v and %v, want %d events and about %v", lag, err, events, age)
	}
}

func addAged(t *testing.T, c goredis.Cmdable, age time.Duration) string {
	t.Helper()
	id := fmt.Sprint(time.Now().Add(-age).UnixMilli(), "-0")
	must(t, c.XAdd(t.Context(), &goredis.XAddArgs{Stream: stream, ID: id, Values: []string{"n", "1"}}).Err())
	return id
}

func TestLagIsWhatTheGroupHasNotRead(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	s := create(t, redis.Config{Connection: server.Config()})
	expectLag(t, s, 0, 0)
	addAged(t, server.Client, 4*time.Hour)
	addAged(t, server.Client, 3*time.Hour)
	deleted := addAged(t, server.Client, 2*time.Hour)
	addAged(t, server.Client, time.Hour)
	expectLag(t, s, 4, 4*time.Hour) // there is no group yet

	read(t, s, 1)
	var asking sync.WaitGroup
	for range 4 {
		asking.Go(func() { expectLag(t, s, 3, 3*time.Hour) })
	}
	asking.Wait()
	must(t, server.Client.XDel(t.Context(), stream, deleted).Err())
	expectLag(t, s, 2, 3*time.Hour)
	must(t, server.Client.XTrimMaxLen(t.Context(), stream, 1).Err())
	expectLag(t, s, 1, time.Hour)
	read(t, s, 1)
	expectLag(t, s, 0, 0)

	server.Stop()
	if _, err := s.Lag(t.Context()); err == nil {
		t.Error("a server that is down has a lag")
	}
}

func TestALongBacklogIsCountedOnlyByAServerThatKeepsCount(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ entries, size, before7 int }{
		"many":     {9000, 1, 9000},
		"too many": {11000, 1, -1},
		"too big":  {200, 64 << 10, -1},
	} {
		t.Run(name, func(t *testing.T) {
			server := redistest.Start(t)
			s := open(t, server.Config())
			add(t, server.Client, 1)
			read(t, s, 1)
			pipe, value := server.Client.Pipeline(), strings.Repeat("x", c.size)
			for range c.entries {
				pipe.XAdd(t.Context(), &goredis.XAddArgs{Stream: stream, Values: []string{"n", value}})
			}
			_, err := pipe.Exec(t.Context())
			must(t, err)
			want := c.before7
			if server.AtLeast(7) {
				want = c.entries
			}
			expectLag(t, s, int64(want), 0)
		})
	}
}

func TestIDsThatAreNotTimesHaveNoAge(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	must(t, server.Client.XAdd(t.Context(), &goredis.XAddArgs{Stream: stream, ID: "7-0", Values: []string{"n", "1"}}).Err())
	expectLag(t, open(t, server.Config()), 1, 0)
}
