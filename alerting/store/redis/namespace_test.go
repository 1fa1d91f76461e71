package redis_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tocsin/tocsin/alerting/store/redis"
	"github.com/tocsin/tocsin/internal/redistest"
)

// following opens a store as a runner does, with its first reader as the fallback.
func following(t *testing.T, connection redis.Connection, readers ...string) *redis.Store {
	t.Helper()
	cfg := redis.Config{Connection: connection}
	if len(readers) > 0 {
		cfg.Namespace = readers[0]
	}
	s, err := redis.New(cfg)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	s.Follow(readers)
	return s
}

func wantNamespace(t *testing.T, s *redis.Store, namespace string) {
	t.Helper()
	if !strings.HasPrefix(s.String(), `"`+namespace+`"`) {
		t.Errorf("the store is %s, want the namespace %s", s, namespace)
	}
}

func TestNamespaceFollowsTheReaders(t *testing.T) {
	connection := redistest.StartCluster(t).Config()
	for _, readers := range [][]string{{"m", "n"}, {"n", "m"}, {"a", "n"}, {"a"}} {
		s := following(t, connection, readers...)
		acquire(t, s)
		wantNamespace(t, s, "m")
	}
	unrelated := following(t, connection, "b")
	acquire(t, unrelated)
	wantNamespace(t, unrelated, "b")

	joined := following(t, connection, "b", "a", "n")
	if !slices.ContainsFunc(joined.Warnings(t.Context()), func(w string) bool { return strings.Contains(w, `namespace "b"`) }) {
		t.Error("no warning names the namespace that is left behind")
	}
	wantNamespace(t, joined, "m")
}

func TestReplicasThatStartTogetherAgree(t *testing.T) {
	connection, readers := redistest.Start(t).Config(), strings.Fields("a b c d e f")
	var stores []*redis.Store
	var starts sync.WaitGroup
	for i := range readers {
		s := following(t, connection, slices.Concat(readers[i:], readers[:i])...)
		stores = append(stores, s)
		starts.Go(func() {
			if _, err := s.Tables(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	starts.Wait()
	for _, s := range stores {
		if s.String() != stores[0].String() {
			t.Errorf("one replica has %s and another %s", s, stores[0])
		}
	}
}

func TestFindWritesNothing(t *testing.T) {
	server := redistest.Start(t)
	if following(t, server.Config(), "a").Find(t.Context()) == nil || server.Client.DBSize(t.Context()).Val() != 0 {
		t.Fatal("Find accepted or made a new namespace")
	}
	acquire(t, following(t, server.Config(), "a"))
	for _, readers := range [][]string{{"b", "a"}, nil} {
		s := following(t, server.Config(), readers...)
		must(t, s.Find(t.Context()))
		wantNamespace(t, s, "a")
	}
	if err := following(t, server.Config(), "b").Find(t.Context()); err == nil || !strings.Contains(err.Error(), `["a"]`) {
		t.Errorf("got %v, want the namespaces in use", err)
	}

	must(t, server.Client.Del(t.Context(), "tocsin:namespaces").Err())
	s := following(t, server.Config(), "b", "a")
	must(t, s.Find(t.Context()))
	wantNamespace(t, s, "a")
}

// The dead commands pick a runner by its store's name.
func TestNamesTellDatabasesApart(t *testing.T) {
	s, err := redis.NewFromURL("redis://:secret@cache.test:7000/2", "n")
	must(t, err)
	defer s.Close()
	if want := `"n" in Redis at cache.test:7000/2`; s.String() != want {
		t.Errorf("got %s, want %s", s, want)
	}
}
