package redistest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redisconn"
)

const (
	masterName       = "main"
	masterPassword   = "master-secret"
	sentinelUser     = "watcher"
	sentinelPassword = "watcher-secret"
)

// A Sentinel is a master, its replica and the Sentinel that watches them.
// The servers have a password, and the Sentinel a user of its own.
type Sentinel struct {
	Master, Replica, Watcher *Server
}

// StartSentinel returns once the Sentinel is able to fail over.
// The options apply to the master and the replica.
func StartSentinel(t testing.TB, options ...Option) *Sentinel {
	t.Helper()
	options = append(slices.Clip(options), Password(masterPassword),
		Args("--masterauth", masterPassword, "--repl-diskless-sync-delay", "0"))
	master := Start(t, options...)
	replica := Start(t, append(options, Args("--replicaof", loopback, master.port))...)
	s := &Sentinel{Master: master, Replica: replica}
	s.AwaitReplica()

	s.Watcher = Start(t, Binary(master.binary), Password("admin-secret"), func(w *Server) {
		w.sentinel = fmt.Sprintf(`user %[5]s on >%[6]s allchannels +@all
sentinel monitor %[1]s %[2]s %[3]s 1
sentinel auth-pass %[1]s %[4]s
sentinel down-after-milliseconds %[1]s 1000
sentinel failover-timeout %[1]s 3000
`, masterName, loopback, master.port, masterPassword, sentinelUser, sentinelPassword)
	})
	Eventually(t, "Sentinel to find the replica", func() bool {
		replicas := redis.NewMapStringStringSliceCmd(context.Background(), "sentinel", "replicas", masterName)
		return s.Watcher.Client.Process(context.Background(), replicas) == nil &&
			len(replicas.Val()) == 1 && replicas.Val()[0]["master-link-status"] == "ok"
	})
	return s
}

// Config says how to reach whichever server is the master.
func (s *Sentinel) Config() redisconn.Config {
	return redisconn.Config{
		Password: masterPassword,
		Sentinel: &redisconn.Sentinel{
			Master:    masterName,
			Addresses: []string{s.Watcher.Addr},
			Username:  sentinelUser,
			Password:  sentinelPassword,
		},
	}
}

// AwaitReplica returns once the replica has all that the master had at the call.
func (s *Sentinel) AwaitReplica() {
	t, ctx := s.Master.t, context.Background()
	t.Helper()
	Eventually(t, "the replica to connect", func() bool {
		return strings.Contains(s.Replica.Client.Info(ctx, "replication").Val(), "master_link_status:up")
	})
	// WAIT covers only its own connection's writes, so one is made; this one leaves no key.
	Eventually(t, "the replica to catch up", func() bool {
		pipe := s.Master.Client.Pipeline()
		pipe.Publish(ctx, "redistest", "")
		replicas := pipe.Do(ctx, "wait", 1, 1000)
		_, err := pipe.Exec(ctx)
		return err == nil && replicas.Val() == int64(1)
	})
}

// Failover lets the replica catch up, kills the master, and returns once the Sentinel
// has promoted the replica. Master and Replica then swap. It works once.
func (s *Sentinel) Failover() {
	t, ctx := s.Master.t, context.Background()
	t.Helper()
	s.AwaitReplica()
	s.Master.Stop()
	Eventually(t, "Sentinel to promote the replica", func() bool {
		address, err := s.Watcher.Client.Do(ctx, "sentinel", "get-master-addr-by-name", masterName).StringSlice()
		return err == nil && address[1] == s.Replica.port
	})
	s.Master, s.Replica = s.Replica, s.Master
}
