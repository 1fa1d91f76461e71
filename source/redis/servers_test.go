package redis_test

import (
	"context"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/redis"
)

// roundTrip checks that entries added through c are read and acknowledged.
func roundTrip(t *testing.T, s *redis.Source, c goredis.Cmdable) {
	t.Helper()
	ack(t, s, nil, expect(t, s, add(t, c, 3)...)...)
	expectPending(t, c, 0)
}

func TestPasswordAndDatabase(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Password("secret"))
	client := goredis.NewClient(&goredis.Options{Addr: server.Addr, Password: "secret", DB: 3})
	defer client.Close()
	roundTrip(t, open(t, redis.Connection{Address: server.Addr, Password: "secret", DB: 3}), client)
}

func TestAUserWhoMayOnlyReadAndAcknowledge(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Password("secret"))
	must(t, server.Client.ACLSetUser(t.Context(), "reader", "on", ">own", "~"+stream, "+xreadgroup", "+xack").Err())
	s := create(t, redis.Config{Connection: redis.Connection{Address: server.Addr, Username: "reader", Password: "own"}})
	if err := s.Open(t.Context(), newState()); err == nil || !strings.Contains(err.Error(), "NOPERM") {
		t.Fatalf("got %v, want NOPERM while there is no group", err)
	}
	must(t, server.Client.XGroupCreateMkStream(t.Context(), stream, group, "0").Err())
	must(t, s.Open(t.Context(), newState()))
	roundTrip(t, s, server.Client)
}

func TestTLS(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.TLS())
	roundTrip(t, open(t, server.Config()), server.Client)

	untrusting := create(t, redis.Config{Connection: redis.Connection{Address: server.Addr, TLS: &redis.TLS{}}})
	if err := untrusting.Open(t.Context(), newState()); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v, want the certificate refused", err)
	}
}

func TestMisconfigurationIsFatalAtFirst(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Password("secret"))
	must(t, server.Client.Set(t.Context(), stream, "text", 0).Err())
	for want, conn := range map[string]redis.Connection{
		"NOAUTH":    {},
		"WRONGPASS": {Password: "secret2"},
		"WRONGTYPE": {Password: "secret"},
		"DB index":  {Password: "secret", DB: 99},
	} {
		conn.Address = server.Addr
		err := create(t, redis.Config{Connection: conn}).Open(t.Context(), newState())
		if !source.IsFatal(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want a fatal %s without the password", err, want)
		}
	}
}

func TestAServerThatIsDownAtFirst(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	server.Stop()
	s := create(t, redis.Config{Connection: server.Config()})
	if err := s.Open(t.Context(), newState()); err == nil || source.IsFatal(err) {
		t.Fatalf("got %v, want an error to retry", err)
	}
	server.Restart()
	must(t, s.Open(t.Context(), newState()))
	roundTrip(t, s, server.Client)
}

func TestClusterThroughResharding(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	s := open(t, cluster.Config())
	roundTrip(t, s, cluster.Client)
	cluster.Migrate(stream, func() { roundTrip(t, s, cluster.Client) })
	roundTrip(t, s, cluster.Client)
}

func TestClusterThroughAFailover(t *testing.T) {
	t.Parallel()
	cluster := redistest.StartCluster(t)
	s := open(t, cluster.Config())
	roundTrip(t, s, cluster.Client)
	one, interrupted := make([]source.Message, 1), make(chan error)
	go func() {
		_, err := s.Read(t.Context(), one)
		interrupted <- err
	}()
	if cluster.Failover(stream); <-interrupted == nil {
		t.Fatal("a read outlived its server")
	}
	var ids []string
	for _, node := range cluster.Nodes {
		if node.Client.Exists(t.Context(), stream).Val() == 1 {
			ids = add(t, node.Client, 1)
		}
	}
	redistest.Eventually(t, "an entry from the new master", func() bool {
		n, _ := s.Read(t.Context(), one) // as the engine does, try again after an error
		return n == 1 && one[0].ID == ids[0]
	})
}

func TestSentinelFailoverLosesNothing(t *testing.T) {
	t.Parallel()
	sentinel := redistest.StartSentinel(t)
	s := open(t, sentinel.Config())
	ids := add(t, sentinel.Master.Client, 30)
	messages := expect(t, s, ids[:20]...)
	ack(t, s, nil, messages[:10]...)

	// Ten are settled, ten in flight and ten unread when the master dies.
	sentinel.Failover()
	ids = append(ids, add(t, sentinel.Master.Client, 10)...)

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	redistest.Eventually(t, "the remaining entries", func() bool {
		batch := make([]source.Message, 100)
		n, _ := s.Read(ctx, batch) // as the engine does, try again after an error
		messages = append(messages, batch[:n]...)
		return len(messages) >= len(ids)
	})
	redistest.Eventually(t, "an acknowledgement", func() bool { return s.Ack(ctx, results(nil, messages[10:])) == nil })
	for i, m := range messages {
		if i >= len(ids) || m.ID != ids[i] {
			t.Fatalf("message %d is %s, want exactly %v", i, m.ID, ids)
		}
	}
	expectPending(t, sentinel.Master.Client, 0)
}

func TestABlockedReadFollowsAFailover(t *testing.T) {
	t.Parallel()
	sentinel := redistest.StartSentinel(t)
	s := open(t, sentinel.Config())
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	arrived := make(chan string, 1)
	go func() {
		batch := make([]source.Message, 1)
		for n := 0; n == 0 && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			n, _ = s.Read(ctx, batch)
		}
		arrived <- batch[0].ID
	}()
	awaitBlockedRead(t, sentinel.Master)
	sentinel.Failover()
	want := add(t, sentinel.Master.Client, 1)[0]
	if got := <-arrived; got != want {
		t.Errorf("read %q, want %s", got, want)
	}
}
