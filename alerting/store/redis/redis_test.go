package redis_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/internal/sample"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/redis"
	"github.com/tocsin/tocsin/alerting/store/storetest"
	"github.com/tocsin/tocsin/internal/redistest"
)

func Example() {
	// Nothing is dialled until the store is used.
	s, err := redis.New(redis.Config{
		Connection: redis.Connection{Address: "redis.example:6379"},
		Namespace:  "device-alerts",
	})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	fmt.Println(s.Shared())
	// Output: true
}

const prefix = "tocsin:{default}:"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, connection redis.Connection) *redis.Store {
	t.Helper()
	s, err := redis.New(redis.Config{Connection: connection})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func acquire(t *testing.T, s store.Store) store.Lease {
	t.Helper()
	lease, err := s.Acquire(t.Context(), store.Lease{Name: "l", Holder: "a"}, time.Hour)
	must(t, err)
	return lease
}

func TestConformance(t *testing.T) {
	for name, start := range map[string]func(*testing.T) redis.Connection{
		"server":  func(t *testing.T) redis.Connection { return redistest.Start(t, redistest.Password("p")).Config() },
		"cluster": func(t *testing.T) redis.Connection { return redistest.StartCluster(t).Config() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			connection := start(t)
			storetest.Run(t, func(t *testing.T) storetest.Opener {
				return func() (store.Store, error) {
					return redis.New(redis.Config{Connection: connection, Namespace: t.Name()})
				}
			})
		})
	}
}

func TestReportsEveryMistake(t *testing.T) {
	_, err := redis.New(redis.Config{Namespace: "a}"})
	if err == nil || !strings.HasPrefix(err.Error(), "address: ") || !strings.Contains(err.Error(), "\nnamespace: ") {
		t.Errorf("got %v", err)
	}
}

func TestStartsWhileRedisIsDown(t *testing.T) {
	server := redistest.Start(t, redistest.Password("hunter2"))
	server.Stop()
	s := open(t, server.Config())
	err := s.Commit(t.Context(), sample.Batch())
	if err == nil || !strings.Contains(err.Error(), server.Addr) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want the address and no password", err)
	}
	server.Restart()
	redistest.Eventually(t, "a commit", func() bool { return s.Commit(t.Context(), sample.Batch()) == nil })
	sample.Check(t, s, 0)
}

func TestSurvivesAFailover(t *testing.T) {
	t.Parallel()
	sentinel := redistest.StartSentinel(t)
	s := open(t, sentinel.Config())
	lease := acquire(t, s)
	must(t, s.Commit(t.Context(), sample.Batch()))
	sentinel.Failover()
	redistest.Eventually(t, "a fenced commit", func() bool {
		return s.Commit(t.Context(), &store.Batch{Fences: []store.Lease{lease}}) == nil
	})
	sample.Check(t, s, lease.Token)
}

func TestTokensRiseAfterLostDataOrAClockSetBack(t *testing.T) {
	server := redistest.Start(t)
	s := open(t, server.Config())
	before := acquire(t, s)
	must(t, server.Client.FlushAll(t.Context()).Err())
	must(t, server.Client.ScriptFlush(t.Context()).Err())
	if _, err := s.Acquire(t.Context(), before, time.Hour); !errors.Is(err, store.ErrFenced) {
		t.Errorf("renewing a lease that Redis lost: got %v", err)
	}
	if after := acquire(t, s); after.Token <= before.Token {
		t.Errorf("token %d follows %d", after.Token, before.Token)
	}
	ahead := before.Token + uint64(time.Hour.Microseconds())
	must(t, server.Client.HSet(t.Context(), prefix+"meta", "token", ahead).Err())
	if after := acquire(t, s); after.Token != ahead+1 {
		t.Errorf("token %d follows %d", after.Token, ahead)
	}
}

func TestLeavesOnlyItsVersionBehind(t *testing.T) {
	server := redistest.Start(t)
	s, b := open(t, server.Config()), sample.Batch()
	lease := acquire(t, s)
	b.Keys = nil
	must(t, s.Commit(t.Context(), b))
	undo := store.Batch{Trims: []store.Trim{{Table: "log", Through: store.ID{0xff}}}}
	for _, w := range b.Writes {
		if w.Table != "log" {
			undo.Delete(w.Table, w.ID)
		}
	}
	for _, v := range b.Values {
		undo.Values = append(undo.Values, store.Value{Name: v.Name})
	}
	must(t, s.Commit(t.Context(), &undo))
	must(t, s.Release(t.Context(), lease))
	if keys := server.Client.Keys(t.Context(), "*").Val(); !slices.Equal(keys, []string{prefix + "meta"}) {
		t.Errorf("left %q", keys)
	}
}

func TestOutOfMemoryRefusesWritesAndAllowsDeletes(t *testing.T) {
	ctx, server := t.Context(), redistest.Start(t)
	s, ids := open(t, server.Config()), layout.NewSequence()
	backlog := sample.Backlog(ids, "t", 3000)
	must(t, s.Commit(ctx, backlog))
	must(t, server.Client.ConfigSet(ctx, "maxmemory", "1").Err())
	must(t, server.Client.ScriptFlush(ctx).Err())
	wantTables := func(want string) {
		t.Helper()
		if tables, err := s.Tables(ctx); fmt.Sprint(tables) != want {
			t.Fatalf("got %v, %v, want %s", tables, err, want)
		}
	}

	grow := sample.Backlog(ids, "u", 10)
	grow.Delete("t", backlog.Writes[0].ID)
	for _, b := range []*store.Batch{grow, {Keys: []store.Seen{{For: time.Hour}}}} {
		if err := s.Commit(ctx, b); !goredis.IsOOMError(err) {
			t.Fatalf("got %v, want it to be out of memory", err)
		}
	}
	wantTables("[{t 3000 1800000}]")

	lease := acquire(t, s)
	move := store.Batch{Fences: []store.Lease{lease}}
	move.Put(layout.DeadTable, ids.Next(time.Now()), make([]byte, sample.RecordBytes+10))
	move.Delete("t", backlog.Writes[2999].ID)
	must(t, s.Commit(ctx, &move))
	must(t, s.Commit(ctx, &store.Batch{
		Trims:  []store.Trim{{Table: "t", Through: backlog.Writes[2499].ID}},
		Values: []store.Value{{Name: "snapshot", Data: make([]byte, 1<<20)}},
	}))
	var remove store.Batch
	remove.Delete("t", backlog.Writes[2500].ID)
	must(t, s.Commit(ctx, &remove))
	must(t, s.Release(ctx, lease))
	wantTables("[{dead 1 610} {t 498 298800}]")
}

func TestAKeyOfTheWrongTypeFailsTheWholeCommit(t *testing.T) {
	for _, key := range []string{"data:log", "ids:log", "sizes"} {
		server := redistest.Start(t)
		must(t, server.Client.Set(t.Context(), prefix+key, "x", 0).Err())
		err := open(t, server.Config()).Commit(t.Context(), sample.Batch())
		if keys := server.Client.DBSize(t.Context()).Val(); err == nil || keys != 1 {
			t.Errorf("%s: got %v and %d keys", key, err, keys)
		}
	}
}

func TestAForbiddenCommandFailsTheWholeCommit(t *testing.T) {
	ctx, server := t.Context(), redistest.Start(t)
	if !server.AtLeast(7) {
		t.Skip("needs Redis 7, where a script can ask what it may do")
	}
	connection := server.Config()
	connection.Username, connection.Password = "job", "p"
	for _, command := range []string{"UNLINK", "DEL", "PTTL", "SET", "GET", "HDEL", "HSTRLEN", "ZADD", "ZREM", "ZLEXCOUNT", "ZRANGEBYLEX"} {
		must(t, server.Client.Do(ctx, "acl", "setuser", "job", "on", ">p", "~*", "+@all", "-"+command).Err())
		err := open(t, connection).Commit(ctx, sample.Batch())
		if keys := server.Client.DBSize(ctx).Val(); err == nil || !strings.Contains(err.Error(), "may not run "+command) || keys != 0 {
			t.Fatalf("%s: got %v and %d keys", command, err, keys)
		}
	}
}

func TestTheDocumentedACLIsEnough(t *testing.T) {
	server := redistest.Start(t)
	must(t, server.Client.Do(t.Context(), "acl", "setuser", "job", "on", ">p", "~tocsin:*", "+@read", "+@write", "+@scripting", "+time").Err())
	s := open(t, redis.Connection{Address: server.Addr, Username: "job", Password: "p"})
	lease := acquire(t, s)
	must(t, s.Commit(t.Context(), sample.Batch()))
	sample.Check(t, s, lease.Token)
}

func TestADamagedSizeFailsTheWholeCommit(t *testing.T) {
	server := redistest.Start(t)
	must(t, server.Client.HSet(t.Context(), prefix+"sizes", "log", "x").Err())
	err := open(t, server.Config()).Commit(t.Context(), sample.Batch())
	if keys := server.Client.DBSize(t.Context()).Val(); !errors.Is(err, store.ErrDamaged) || keys != 1 {
		t.Errorf("got %v and %d keys", err, keys)
	}
}

func TestAnEvictedTableIsReported(t *testing.T) {
	server := redistest.Start(t)
	s := open(t, server.Config())
	must(t, s.Commit(t.Context(), sample.Batch()))
	must(t, server.Client.Del(t.Context(), prefix+"data:log").Err())
	if _, err := s.Scan(t.Context(), "log", store.ID{}, 9); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("got %v, want %v", err, store.ErrDamaged)
	}
}

// The fixture is commands, whose arguments are Go string literals without their quotes.
func TestOpensVersion1(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.json")
	must(t, err)
	var commands [][]string
	must(t, json.Unmarshal(data, &commands))
	server := redistest.Start(t)
	for _, command := range commands {
		args := make([]any, len(command))
		for i, quoted := range command {
			args[i], err = strconv.Unquote(`"` + quoted + `"`)
			must(t, err)
		}
		must(t, server.Client.Do(t.Context(), args...).Err())
	}
	token, err := server.Client.HGet(t.Context(), prefix+"meta", "token").Uint64()
	must(t, err)
	s := open(t, server.Config())
	must(t, s.Commit(t.Context(), &store.Batch{Fences: []store.Lease{{Name: "reader", Holder: "a", Token: token}}}))
	sample.Check(t, s, token)
}

func TestRefusesALaterVersion(t *testing.T) {
	ctx, server := t.Context(), redistest.Start(t)
	must(t, server.Client.HSet(ctx, prefix+"meta", "version", 2).Err())
	s := open(t, server.Config())
	_, tablesErr := s.Tables(ctx)
	_, acquireErr := s.Acquire(ctx, store.Lease{Name: "l"}, time.Hour)
	for _, err := range []error{tablesErr, acquireErr, s.Commit(ctx, sample.Batch())} {
		if version, ok := errors.AsType[*store.VersionError](err); !ok || version.Found != 2 {
			t.Errorf("got %v, want version 2 to be named", err)
		}
	}
	if keys := server.Client.DBSize(ctx).Val(); keys != 1 {
		t.Errorf("%d keys were written", keys-1)
	}
}

func TestWarnings(t *testing.T) {
	for settings, want := range map[string]string{
		"--appendonly yes": "",
		"--appendonly yes --maxmemory-policy allkeys-lru":                  "",
		"--appendonly yes --maxmemory 1gb --maxmemory-policy allkeys-lru":  "loses waiting deliveries",
		"--appendonly yes --maxmemory 1gb --maxmemory-policy volatile-ttl": "forgets seen keys",
		"--maxmemory 1gb":                "does not persist",
		"--save 3600 1":                  "since the last snapshot",
		"--rename-command CONFIG hidden": "",
	} {
		got := open(t, redistest.Start(t, redistest.Args(strings.Fields(settings)...)).Config()).Warnings(t.Context())
		if len(got) != min(1, len(want)) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		if got := open(t, redistest.StartCluster(t).Config()).Warnings(t.Context()); len(got) != 1 {
			t.Errorf("got %q, want a warning that it does not persist", got)
		}
	})
}

func BenchmarkStore(b *testing.B) { sample.Benchmark(b, open(b, redistest.Start(b).Config())) }
