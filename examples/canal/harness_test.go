package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tocsin/tocsin/alerting/cli"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/internal/pulsartest"
	httpsink "github.com/tocsin/tocsin/sink/http"
	pulsarsource "github.com/tocsin/tocsin/source/pulsar"
)

const (
	topic = "persistent://assure1/event/canal"
	// probeID is the row that shows whether a canal is reading. The others count from 1.
	probeID = 0
)

//go:embed events.sql
var createEvents string

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"canal": main, "subscriber": func() {
		r := registry()
		config.AddSource(r, "pulsar", pulsarsource.New)
		config.AddSink(r, "http", httpsink.New)
		os.Exit(cli.Main(r))
	}})
}

func bySize[T any](small, large T) T {
	if os.Getenv("TOCSIN_LARGE") == "1" {
		return large
	}
	return small
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(bySize(time.Minute, 3*time.Minute)); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A process keeps its directory, and so its store, from one start to the next.
type process struct {
	t            *testing.T
	dir          string
	environ, cmd []string
	running      *exec.Cmd
}

func launch(t *testing.T, environ []string, cmd ...string) *process {
	if runtime.GOOS == "windows" {
		t.Skip("the canal is stopped by a signal, which Windows cannot send")
	}
	p := &process{t: t, dir: t.TempDir(), cmd: cmd}
	p.environ = append([]string{"TMPDIR=" + p.dir, "GORACE=atexit_sleep_ms=0"}, environ...)
	p.start()
	t.Cleanup(func() {
		if p.kill(); t.Failed() {
			t.Log(p.log())
		}
	})
	return p
}

// start begins a new log.
func (p *process) start() {
	log, err := os.Create(filepath.Join(p.dir, "log"))
	if err != nil {
		p.t.Fatal(err)
	}
	defer log.Close()
	p.running = exec.Command(p.cmd[0], p.cmd[1:]...)
	p.running.Dir, p.running.Env, p.running.Stderr = p.dir, p.environ, log
	if err := p.running.Start(); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) kill() {
	if p.running.Process != nil {
		_ = p.running.Process.Kill()
		_ = p.running.Wait()
	}
}

func (p *process) stop() {
	p.t.Helper()
	_ = p.running.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(time.Minute, func() { _ = p.running.Process.Kill() }).Stop()
	if err := p.running.Wait(); err != nil {
		p.t.Fatalf("%s: %v", p.cmd[0], err)
	}
}

func (p *process) log() string {
	text, _ := os.ReadFile(filepath.Join(p.dir, "log"))
	return string(text)
}

func (p *process) hasLogged(text string) bool { return strings.Contains(p.log(), text) }

// A site is a database and a broker. A row's Count is its version.
type site struct {
	t      testing.TB
	db     *mysqltest.Server
	broker *pulsartest.Broker
	// versions holds each row's latest, by EventID.
	versions      []int
	next, changes int
}

func newSite(t testing.TB, db *mysqltest.Server, rows int) *site {
	db.Exec("CREATE DATABASE Event")
	db.Exec(createEvents)
	return &site{t: t, db: db, broker: pulsartest.Start(t, pulsartest.Options{}), versions: make([]int, 1+rows)}
}

func (s *site) environ(more ...string) []string {
	return append(more, "MYSQL_DSN="+s.db.DSN(), "PULSAR_URL="+s.broker.URL)
}

// awaitCanal returns once a change has come through.
func (s *site) awaitCanal() {
	s.t.Helper()
	before := s.broker.Count(topic)
	eventually(s.t, "the canal publishes", func() bool {
		s.db.Exec("INSERT INTO Event.Events (EventID) VALUES (?) ON DUPLICATE KEY UPDATE Count = Count + 1", probeID)
		return s.broker.Count(topic) > before
	})
}

// write makes n changes, up to 100 to a transaction, going round the rows as repeats of events would.
func (s *site) write(n int) {
	const row = `(%d, 'link-down/edge-%[1]d', 'LinkDown', 'edge-%[1]d.example', 'The link to the core is down', 5,
		'{"port": "ge-0/0/1", "vlan": 12}', POINT(13.4, 52.52), LINESTRING(POINT(0, 0), POINT(1, 1)), 1803938400.125, 1803938400.125, 1803938400.125)`
	for s.changes += n; n > 0; {
		values := make([]string, min(n, 100, len(s.versions)-1))
		for i := range values {
			s.next = s.next%(len(s.versions)-1) + 1
			s.versions[s.next]++
			values[i] = fmt.Sprintf(row, s.next)
		}
		s.db.Exec(`INSERT INTO Event.Events (EventID, EventKey, EventType, Node, Summary, Severity, Details, GeoLocation, GeoPath,
			FirstReported, LastReported, LastChanged) VALUES ` + strings.Join(values, ",") + ` ON DUPLICATE KEY UPDATE Count = Count + 1`)
		n -= len(values)
	}
}

type version struct{ EventID, Count int }

func versionOf(t testing.TB, m pulsartest.Message) version {
	var body struct{ Event version }
	if err := json.Unmarshal(m.Payload, &body); err != nil || m.Key != strconv.Itoa(body.Event.EventID) {
		t.Fatalf("the key %q came with %s (%v)", m.Key, m.Payload, err)
	}
	return body.Event
}

// An audit compares the topic with what was written.
type audit struct {
	*site
	read, repeats int
	seen          map[version]bool
	last          map[int]int
}

// update returns how many changes are not in the topic, and how many rows end on an old version.
func (a *audit) update() (missing, stale int) {
	for _, m := range a.broker.Messages(topic)[a.read:] {
		a.read++
		if v := versionOf(a.t, m); v.EventID != probeID {
			if a.seen[v] {
				a.repeats++
			}
			a.seen[v], a.last[v.EventID] = true, v.Count
		}
	}
	for id, latest := range a.versions {
		if a.last[id] != latest {
			stale++
		}
	}
	return a.changes - len(a.seen), stale
}

// wantEveryChange stops the canals once they have caught up, and checks what they leave.
func (s *site) wantEveryChange(canals ...*process) {
	s.t.Helper()
	a := audit{site: s, seen: map[version]bool{}, last: map[int]int{}}
	var missing, stale int
	defer func() {
		s.t.Logf("%d changes to %d rows: %d lost, %d rows on an old version, %d repeats", s.changes, len(s.versions)-1, missing, stale, a.repeats)
	}()
	eventually(s.t, "the topic has every change", func() bool {
		missing, stale = a.update()
		return missing == 0 && stale == 0
	})
	for _, canal := range canals {
		canal.stop()
	}
	if missing, stale = a.update(); missing != 0 || stale != 0 {
		s.t.Error("the topic went back to old versions")
	}
}
