package config_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

type closingConfig struct {
	Token  string `yaml:"token"`
	CAFile string `yaml:"ca_file"`
}

// A closing driver notes that it was closed, and is 7 events behind.
type closing struct {
	fake
	closed atomic.Bool
}

func (c *closing) Close() error                          { c.closed.Store(true); return nil }
func (*closing) Lag(context.Context) (source.Lag, error) { return source.Lag{Events: 7}, nil }

// A bench is a job's directory, and a Reloader that applies whatever passes its checks.
type bench struct {
	*testing.T
	*config.Reloader
	dir string

	mu      sync.Mutex
	made    []*closing
	applied int
	problem error
	log     bytes.Buffer
}

const reloadable = `sources: {in: {closing: {token: "${TOKEN}"}, into: all}}
sinks:
  out: {closing: {token: a, ca_file: DIR/ca.pem}}
  plain: {func: {}}
statements: ["insert into counts select count(*) as n from all"]
rules:
  - {name: first, from: all, when: n > 1, send: [{to: out}]}
  - {name: second, from: counts, send: [{to: plain}]}
`

func newBench(t *testing.T, prepare func(*bench)) *bench {
	b := &bench{T: t, dir: t.TempDir()}
	r := registry()
	construct := func(closingConfig) (*closing, error) {
		b.made = append(b.made, new(closing))
		return b.made[len(b.made)-1], nil
	}
	config.AddSource(r, "closing", construct)
	config.AddSink(r, "closing", construct)
	config.AddSink(r, "func", func(struct{}) (sink.Func, error) {
		return func(context.Context, sink.Notification) error { return nil }, nil
	})
	config.AddLanguage(r, "epl", epl.New)
	if b.write("ca.pem", "one"); prepare != nil {
		prepare(b)
	} else {
		b.edit()
	}
	job, err := r.Load(config.Options{Files: []string{b.path("job.yaml")}, Environ: []string{"TOKEN=t"}})
	b.must(err)
	_, err = job.OpenStore()
	b.must(err)
	b.Reloader, err = r.NewReloader(job, config.Reloading{
		Logger: slog.New(slog.NewTextHandler(&b.log, nil)),
		Apply:  func(context.Context, *config.Job) error { b.mu.Lock(); defer b.mu.Unlock(); b.applied++; return nil },
		Report: func(problem error) { b.problem = problem },
	})
	b.must(err)
	return b
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

func (b *bench) write(name, text string) {
	b.must(os.MkdirAll(filepath.Dir(b.path(name)), 0o700))
	b.must(os.WriteFile(b.path(name), []byte(strings.ReplaceAll(text, "DIR", b.dir)), 0o600))
}

func edited(edits ...string) string { return strings.NewReplacer(edits...).Replace(reloadable) }

func (b *bench) edit(edits ...string) { b.write("job.yaml", edited(edits...)) }

// wantApplied lets time pass, and then checks how many jobs have been applied.
func (b *bench) wantApplied(after time.Duration, want int) {
	b.Helper()
	time.Sleep(after)
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.applied != want {
		b.Fatalf("%d jobs were applied, want %d\n%s", b.applied, want, &b.log)
	}
}

func TestAReloadKeepsWhatIsUnchanged(t *testing.T) {
	for name, c := range map[string]struct {
		edits       []string
		certificate string
		made, logs  string
	}{
		"a condition":       {edits: []string{"n > 1", "n > 2"}, logs: "rules_changed=first"},
		"a rule's name":     {edits: []string{"first", "third"}, logs: "rules_added=third rules_removed=first"},
		"the order of keys": {edits: []string{"token: a, ca_file: DIR/ca.pem", `ca_file: DIR/ca.pem, token: "a"`}, logs: "reloaded"},
		"a variable's name": {edits: []string{"${TOKEN}", "${OTHER:-t}"}, logs: "nothing to reload"},
		"limits":            {edits: []string{"{func: {}}", "{func: {}, limits: {rate: 5}}"}, logs: "sinks.plain.limits"},
		"a sink":            {edits: []string{"token: a", "token: b"}, made: "out", logs: "sinks_changed=out"},
		"a certificate":     {certificate: "two", made: "out", logs: "sinks_changed=out"},
		"a source":          {edits: []string{"${TOKEN}", "u"}, made: "in", logs: "sources_changed=in"},
		"a statement":       {edits: []string{"count(*)", "sum(n)"}, made: "statements", logs: "also_changed=statements"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, nil)
			before := b.Job().Config
			if b.edit(c.edits...); c.certificate != "" {
				b.write("ca.pem", c.certificate)
			}
			b.must(b.Reload(t.Context()))
			after := b.Job().Config
			for part, kept := range map[string]bool{
				"in": before.Sources["in"] == after.Sources["in"], "statements": before.Statements == after.Statements,
				"out": before.Sinks["out"] == after.Sinks["out"], "plain": before.Sinks["plain"] == after.Sinks["plain"],
			} {
				if kept == (part == c.made) {
					t.Errorf("%s kept: %t", part, kept)
				}
			}
			if lag, err := after.Sources["in"].(source.Lagger).Lag(t.Context()); err != nil || lag.Events != 7 {
				t.Errorf("the lag is %v, %v", lag, err)
			}
			if !strings.Contains(b.log.String(), c.logs) {
				t.Errorf("the log lacks %q:\n%s", c.logs, &b.log)
			}
		})
	}
}

func TestARefusedReloadClosesOnlyItsOwnDrivers(t *testing.T) {
	for want, edit := range map[string][]string{
		"job.yaml:7:":              {"n > 1", "n >"},
		"the store (bolt":          {"rules:", "store: memory\nrules:"},
		"redundancy cannot change": {"rules:", "redundancy: {}\nrules:"},
	} {
		b := newBench(t, nil)
		running, kept := b.Job(), len(b.made)
		b.edit(append(edit, "token: a", "token: b")...)
		if err := b.Reload(t.Context()); !strings.Contains(fmt.Sprint(err), want) || !errors.Is(b.problem, err) || b.Job() != running {
			t.Errorf("got %v and the problem %v, want %q", err, b.problem, want)
		}
		if len(b.made) != kept+1 {
			t.Errorf("made %d drivers, want 1", len(b.made)-kept)
		}
		for i, driver := range b.made {
			if driver.closed.Load() != (i >= kept) {
				t.Errorf("%s: driver %d closed: %t", want, i, driver.closed.Load())
			}
		}
		b.edit()
		if b.must(b.Reload(t.Context())); b.problem != nil {
			t.Errorf("the problem outlasts its cause: %v", b.problem)
		}
	}
}

func watching(t *testing.T, prepare, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, prepare)
		go b.Reloader.Run(t.Context())
		b.wantApplied(time.Minute, 0)
		test(b)
	})
}

func TestAFileIsTakenOnceItIsStill(t *testing.T) {
	watching(t, nil, func(b *bench) {
		text := edited("n > 1", "n > 2")
		b.write("job.yaml", "")
		b.wantApplied(900*time.Millisecond, 0)
		half, _, _ := strings.Cut(text, "  - {name: second")
		b.write("job.yaml", half)
		b.wantApplied(900*time.Millisecond, 0)
		b.write("job.yaml", text)
		b.wantApplied(time.Minute, 1)

		b.write("new", reloadable)
		b.must(os.Rename(b.path("job.yaml"), b.path("job.yaml~")))
		b.wantApplied(600*time.Millisecond, 1)
		b.must(os.Rename(b.path("new"), b.path("job.yaml")))
		b.wantApplied(2*time.Second, 2)

		b.write("ca.pem", "renewed")
		if b.wantApplied(2*time.Second, 3); strings.Contains(b.log.String(), "refused") {
			b.Error(&b.log)
		}
	})
}

func TestAFileIsNotTakenFromItsWriter(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells who is writing a file")
	}
	watching(t, nil, func(b *bench) {
		f, err := os.Create(b.path("job.yaml"))
		b.must(err)
		half, _, _ := strings.Cut(edited("DIR", b.dir), "  - {name: second")
		_, err = f.WriteString(half)
		b.must(err)
		b.wantApplied(time.Minute, 0)
		b.must(f.Close())
		b.wantApplied(2*time.Second, 1)
	})
}

func TestABadFileIsTriedOnce(t *testing.T) {
	watching(t, nil, func(b *bench) {
		b.write("job.yaml", "")
		if b.wantApplied(time.Minute, 0); strings.Count(b.log.String(), "is refused") != 1 {
			b.Error(&b.log)
		}
		b.edit("n > 1", "n > 2")
		b.wantApplied(2*time.Second, 1)
	})
}

func TestAConfigMapIsFollowed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	project := func(b *bench, version, text string) {
		b.write(version+"/job.yaml", text)
		b.must(os.Symlink(version, b.path("..data_tmp")))
		b.must(os.Rename(b.path("..data_tmp"), b.path("..data")))
	}
	watching(t, func(b *bench) {
		project(b, "..1", reloadable)
		b.must(os.Symlink("..data/job.yaml", b.path("job.yaml")))
	}, func(b *bench) {
		project(b, "..2", edited("n > 1", "n > 2"))
		b.wantApplied(2*time.Second, 1)
	})
}
