//go:build unix

package bolt_test

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/internal/sample"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/bolt"
)

const childPath = "TOCSIN_TEST_STORE"

// child returns a command that runs the same test, with childPath set.
func child(t *testing.T, path string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	cmd.Env = append(os.Environ(), childPath+"="+path)
	return cmd
}

func count(t *testing.T, s store.Store, table string) (n int) {
	t.Helper()
	for after := (store.ID{}); ; {
		page, err := s.Scan(t.Context(), table, after, math.MaxInt)
		if must(t, err); len(page) == 0 {
			return n
		}
		n, after = n+len(page), page[len(page)-1].ID
	}
}

func TestOnlyTheOwnerCanReadIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "store.db")
	open(t, path)
	for name, want := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		info, err := os.Stat(name)
		if must(t, err); info.Mode().Perm() != want {
			t.Errorf("%s has the mode %v, want %v", name, info.Mode().Perm(), want)
		}
	}
}

func TestAnotherProcessLocksItUntilKilledAndLosesNoCommit(t *testing.T) {
	const each = 10
	if path := os.Getenv(childPath); path != "" {
		s, ids := open(t, path), layout.NewSequence()
		for n := 1; n <= 10_000; n++ {
			b := sample.Backlog(ids, "t", each)
			b.Values = []store.Value{{Name: "commits", Data: []byte(strconv.Itoa(n))}}
			must(t, s.Commit(t.Context(), b))
			fmt.Println(n)
		}
		time.Sleep(time.Minute)
	}

	path := newPath(t)
	cmd := child(t, path)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	confirmed := 0
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if confirmed++; confirmed == 20 {
			if _, err := bolt.Open(bolt.Config{Path: path}); !errors.Is(err, bolt.ErrLocked) {
				t.Errorf("got %v, want %v", err, bolt.ErrLocked)
			}
			must(t, cmd.Process.Kill())
		}
	}
	_ = cmd.Wait() // it was killed

	s := open(t, path)
	value, err := s.Value(t.Context(), "commits")
	must(t, err)
	if commits, _ := strconv.Atoi(string(value)); commits < max(20, confirmed) || count(t, s, "t") != commits*each {
		t.Errorf("%d commits were confirmed; found %d, and %d records", confirmed, commits, count(t, s, "t"))
	}
}

// A limit on the size of files stands for the full disk. It binds a whole process.
func TestAFullDiskRefusesWritesAndAllowsDeletes(t *testing.T) {
	path := os.Getenv(childPath)
	if path == "" {
		if out, err := child(t, newPath(t)).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4 << 20, Max: 4 << 20}))
	ctx, s, ids, stored := t.Context(), open(t, path), layout.NewSequence(), 0
	for _, n := range []int{100, 1} {
		for {
			b := sample.Backlog(ids, "t", n)
			b.Keys = []store.Seen{{Key: sample.Key(stored), For: time.Hour}}
			err := s.Commit(ctx, b)
			if errors.Is(err, syscall.EFBIG) {
				break
			}
			must(t, err)
			stored += n
		}
	}

	for range 2 {
		tables, err := s.Tables(ctx)
		if must(t, err); tables[0].Records != stored || count(t, s, "t") != stored {
			t.Fatalf("got %v, want %d records", tables, stored)
		}
		if answers, _ := s.Claim(ctx, []store.Claim{{Key: sample.Key(stored)}}); answers[0] != store.Granted {
			t.Fatal("the key of a failed commit counts as seen")
		}
		must(t, s.Close())
		s = open(t, path)
	}

	records, err := s.Scan(ctx, "t", store.ID{}, stored)
	must(t, err)
	var move, scattered store.Batch
	for _, r := range records[:50] {
		move.Delete("t", r.ID)
		move.Put(layout.DeadTable, r.ID, append(r.Data, "and a reason"...))
	}
	for i := 50; i < len(records); i += 6 { // one from every page
		scattered.Delete("t", records[i].ID)
	}
	must(t, s.Commit(ctx, &move))
	must(t, s.Commit(ctx, &scattered))
	must(t, s.Commit(ctx, &store.Batch{Trims: []store.Trim{{Table: "t", Through: records[stored/2].ID}}}))
	must(t, s.Commit(ctx, sample.Backlog(ids, "t", 100)))
}
