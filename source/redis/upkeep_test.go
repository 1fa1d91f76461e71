package redis_test

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/redis"
)

const claimAfter = time.Second

// A member is an open source, and what it has reported.
type member struct {
	*redis.Source
	lost atomic.Int64
	log  sync.Map
}

func (m *member) Write(line []byte) (int, error) {
	m.log.Store(string(line), nil)
	return len(line), nil
}

func (m *member) logged(text string) bool {
	for line := range m.log.Range {
		if strings.Contains(line.(string), text) {
			return true
		}
	}
	return false
}

func join(t *testing.T, server *redistest.Server, cfg redis.Config, state source.State) *member {
	t.Helper()
	cfg.Connection, cfg.ClaimAfter, cfg.Block = server.Config(), claimAfter, 50*time.Millisecond
	m := &member{Source: create(t, cfg)}
	state.Log, state.Lost = slog.New(slog.NewTextHandler(m, nil)), func(n int) { m.lost.Add(int64(n)) }
	must(t, m.Open(t.Context(), state))
	return m
}

// take reads as another program would.
func take(t *testing.T, server *redistest.Server, consumer string) {
	t.Helper()
	add(t, server.Client, 1)
	args := &goredis.XReadGroupArgs{Group: group, Consumer: consumer, Streams: []string{stream, ">"}, Block: -1}
	must(t, server.Client.XReadGroup(t.Context(), args).Err())
}

func held(t *testing.T, server *redistest.Server, consumer string) int64 {
	return server.Client.XPending(t.Context(), stream, group).Val().Consumers[consumer]
}

func TestOnlyADeadConsumersEntriesAreClaimed(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ids := add(t, server.Client, 1200)
	slow := join(t, server, redis.Config{Consumer: "slow"}, source.State{})
	expect(t, slow.Source, ids...)
	take(t, server, "old-service")
	heir := join(t, server, redis.Config{}, source.State{Instance: "heir"})

	must(t, server.Client.Save(t.Context()).Err())
	server.Stop()
	time.Sleep(claimAfter)
	server.Restart()
	time.Sleep(claimAfter * 3 / 2)
	if n := held(t, server, "slow"); n != 1200 {
		t.Fatalf("a live consumer holds %d of its 1200 entries", n)
	}

	must(t, server.Client.XTrimMinID(t.Context(), stream, ids[3]).Err())
	must(t, slow.Close())
	redistest.Eventually(t, "a claim with no Read", func() bool { return held(t, server, "slow") == 0 })
	expect(t, heir.Source, ids[3:]...)
	if lost, kept := heir.lost.Load(), held(t, server, "old-service"); lost != 3 || kept != 1 || heir.logged("not Tocsin") {
		t.Errorf("%d lost and %d left to the old service, want 3 and 1 and no report", lost, kept)
	}
}

func TestAForeignConsumerIsReportedThenClaimedThenRemoved(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	m := join(t, server, redis.Config{ClaimForeignAfter: claimAfter, ForgetAfter: time.Millisecond}, source.State{Instance: "a"})
	taken := int64(0)
	redistest.Eventually(t, "a report", func() bool {
		take(t, server, "old-service")
		taken++
		return m.logged("consumers=[old-service]")
	})
	redistest.Eventually(t, "its removal", func() bool {
		return len(server.Client.XInfoConsumers(t.Context(), stream, group).Val()) == 1
	})
	if n := held(t, server, "tocsin-a"); n != taken {
		t.Errorf("claimed %d of %d entries", n, taken)
	}
}

func TestASoleReaderStopsBesideALiveOneAndFollowsADeadOne(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ids := add(t, server.Client, 6)
	first := join(t, server, redis.Config{}, source.State{Instance: "a", Sole: true})
	expect(t, first.Source, ids[:2]...)

	second := join(t, server, redis.Config{}, source.State{Instance: "b", Sole: true})
	if n, err := second.Read(t.Context(), make([]source.Message, 1)); n != 0 || !source.IsFatal(err) || !strings.Contains(err.Error(), "--store") {
		t.Fatalf("got %d, %v, want a fatal error that names --store", n, err)
	}
	expect(t, first.Source, ids[2])

	must(t, first.Close())
	expect(t, join(t, server, redis.Config{}, source.State{Instance: "c", Sole: true}).Source, ids...)
}

func TestReadersThatDedupeApartAreWarned(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ids := add(t, server.Client, 2)
	shared := join(t, server, redis.Config{}, source.State{Instance: "a", Deduped: true, Leased: true})
	expect(t, shared.Source, ids[0])
	apart := join(t, server, redis.Config{}, source.State{Instance: "b", Deduped: true})
	const warning = "duplicates get past dedupe"
	for end := time.Now().Add(20 * time.Second); !apart.logged(warning); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("there is no warning")
		}
	}
	if shared.logged(warning) {
		t.Error("a reader with a shared store is warned")
	}
}

func TestAStandbyLetsGoOfItsEntries(t *testing.T) {
	t.Parallel()
	server, state := redistest.Start(t), source.State{Sole: true, Leased: true}
	ids := add(t, server.Client, 3)
	shift, standBy := context.WithCancel(t.Context())
	_, err := join(t, server, redis.Config{Consumer: "a"}, state).Read(shift, make([]source.Message, 2))
	standBy()
	must(t, err)
	time.Sleep(claimAfter / 5) // for a heartbeat under way
	expect(t, join(t, server, redis.Config{Consumer: "b"}, state).Source, ids...)
}

func TestALostGroupResumesAfterWhatWasSettled(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ids := add(t, server.Client, 8)
	earlier := join(t, server, redis.Config{}, source.State{Instance: "a"})
	ack(t, earlier.Source, nil, expect(t, earlier.Source, ids[:3]...)[:2]...)
	must(t, earlier.Close())

	m := join(t, server, redis.Config{}, source.State{Instance: "b"})
	ack(t, m.Source, nil, expect(t, m.Source, ids[3:6]...)[:2]...)
	must(t, server.Client.XGroupDestroy(t.Context(), stream, group).Err())
	expect(t, m.Source, ids[2], ids[6], ids[7]) // the other's unsettled entry, and the unread
	expectPending(t, server.Client, 4)
}

func TestANewStreamWithTheOldIDsIsReadWhole(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	m := join(t, server, redis.Config{}, source.State{})
	for _, value := range []string{"old", "new"} {
		for _, id := range []string{"1-0", "2-0"} {
			must(t, server.Client.XAdd(t.Context(), &goredis.XAddArgs{Stream: stream, ID: id, Values: []string{"v", value}}).Err())
		}
		ack(t, m.Source, nil, expect(t, m.Source, "1-0", "2-0")...)
		time.Sleep(claimAfter / 4) // for an audit to find the anchor
		must(t, server.Client.FlushAll(t.Context()).Err())
	}
}

func TestEntriesTrimmedUnreadAreCountedOnce(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, redistest.Args("--appendonly", "yes", "--appendfsync", "always"))
	trim := func(keep int64) { must(t, server.Client.XTrimMaxLen(t.Context(), stream, keep).Err()) }
	ids := add(t, server.Client, 5)
	trim(2)
	a := join(t, server, redis.Config{}, source.State{Instance: "a"})
	b := join(t, server, redis.Config{}, source.State{Instance: "b"})
	consume := func(ids []string, wantLost int64) {
		t.Helper()
		ack(t, a.Source, nil, expect(t, a.Source, ids...)...)
		time.Sleep(claimAfter / 4)
		if lost := a.lost.Load() + b.lost.Load(); lost != wantLost {
			t.Fatalf("%d were counted as lost, want %d", lost, wantLost)
		}
	}
	consume(ids[3:], 0) // trimmed before there was a group

	ids = add(t, server.Client, 3)
	trim(3)
	consume(ids, 0) // only what was read is trimmed

	ids = add(t, server.Client, 3)
	trim(3)
	server.Restart()
	consume(ids, 0) // the server's count is stale

	add(t, server.Client, 7)
	time.Sleep(claimAfter / 2)
	ids = add(t, server.Client, 2)
	trim(2)
	if server.AtLeast(7) {
		consume(ids, 7)
	} else {
		consume(ids, 1)
	}
}

func TestAShadowLeavesNoTrace(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	ids := add(t, server.Client, 4)
	groups := func() []goredis.XInfoGroup { return server.Client.XInfoGroups(t.Context(), stream).Val() }
	watch := func(s source.Shadower, next func() []string) {
		t.Helper()
		before, shadow := groups(), s.Shadow()
		must(t, shadow.(source.Opener).Open(t.Context(), newState()))
		ack(t, shadow.(*redis.Source), nil, expect(t, shadow.(*redis.Source), next()...)...)
		must(t, shadow.(io.Closer).Close())
		if after := groups(); !slices.EqualFunc(before, after, func(a, b goredis.XInfoGroup) bool { a.Lag = b.Lag; return a == b }) {
			t.Errorf("the groups went from %v to %v", before, after)
		}
	}
	s := create(t, redis.Config{Connection: server.Config()})
	watch(s, func() []string { return add(t, server.Client, 1) })
	expect(t, s, ids[:2]...)
	watch(s, func() []string { return ids[2:] })
}
