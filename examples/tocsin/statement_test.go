package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
)

// A statementJob reads one Redis stream as "events" and posts what its statements insert into "Out".
type statementJob struct {
	*testing.T
	redis   *redistest.Server
	out     *receiver
	dir     string
	inRedis bool // is its store
	runner  *runner
}

// withEachStore runs a test for the embedded store and for Redis.
func withEachStore(t *testing.T, test func(*statementJob)) {
	t.Parallel()
	for name, inRedis := range map[string]bool{"embedded": false, "redis": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(&statementJob{T: t, redis: redistest.Start(t), out: startReceiver(t), dir: t.TempDir(), inRedis: inRedis})
		})
	}
}

// define takes the settings of the stream, and statements that insert into streams named OutSomething.
func (j *statementJob) define(stream string, statements ...string) {
	text := fmt.Sprintf("sources: {events: {redis: {address: %q, stream: s, group: g}}}\nsinks: {out: {http: {url: %q}}}\n", j.redis.Addr, j.out.URL)
	if stream != "" {
		text += "streams: {events: " + stream + "}\n"
	}
	if j.inRedis {
		text += "store: redis://" + j.redis.Addr + "\n"
	}
	text += "statements:\n"
	rules := "rules:\n"
	for _, statement := range statements {
		text += fmt.Sprintf("  - %q\n", statement)
		if _, rest, ok := strings.Cut(statement, "insert into Out"); ok {
			name, _, _ := strings.Cut(rest, " ")
			rules += fmt.Sprintf("  - {from: Out%s, send: [{to: out, url: %s/%[1]s}]}\n", name, j.out.URL)
		}
	}
	if err := os.WriteFile(j.dir+"/job.yaml", []byte(text+rules), 0o600); err != nil {
		j.Fatal(err)
	}
}

func (j *statementJob) start() {
	j.runner = start(j.T, nil, "run", "--data-dir", j.dir, j.dir+"/job.yaml")
}

func (j *statementJob) kill() {
	j.Helper()
	if err := j.runner.cmd.Process.Kill(); err != nil {
		j.Fatal(err)
	}
	j.runner.wantExit(-1)
}

// publish adds an entry for each text, whose words are its fields and values in turn.
func (j *statementJob) publish(events ...string) {
	j.Helper()
	batch := j.redis.Client.Pipeline()
	for _, e := range events {
		batch.XAdd(j.Context(), &redis.XAddArgs{Stream: "s", Values: strings.Fields(e)})
	}
	if _, err := batch.Exec(j.Context()); err != nil {
		j.Fatal(err)
	}
}

func (j *statementJob) settle(events ...string) {
	j.Helper()
	j.publish(events...)
	awaitSettled(j.T, j.redis, "s")
}

// rows returns each distinct row as "Something body". After a kill one may come twice.
func (j *statementJob) rows() (rows []string) {
	j.out.mu.Lock()
	defer j.out.mu.Unlock()
	for _, request := range j.out.requests {
		rows = append(rows, strings.Replace(strings.TrimPrefix(request, "POST /"), " application/json", "", 1))
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

func (j *statementJob) awaitRows(n int) {
	j.Helper()
	for deadline := time.Now().Add(patience); len(j.rows()) < n && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
}

// finish stops the runner once it has sent as many rows as are wanted, and compares them.
func (j *statementJob) finish(want ...string) {
	j.Helper()
	j.awaitRows(len(want))
	j.runner.awaitLog("msg=sending")
	j.runner.stop(syscall.SIGTERM)
	got := j.rows()
	lacking := func(these, in []string) []string {
		rest := slices.DeleteFunc(slices.Clone(these), func(row string) bool { _, found := slices.BinarySearch(in, row); return found })
		return rest[:min(len(rest), 10)]
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		j.Errorf("got %d rows, want %d; unexpected: %v; missing: %v", len(got), len(want), lacking(got, want), lacking(want, got))
	}
}

func TestFiveFailuresInAMinute(t *testing.T) {
	withEachStore(t, func(j *statementJob) {
		j.define("", "insert into OutBurst select user, count(*) as n from events(result = 'failed')#time(1 min) group by user having count(*) = 5")
		j.start()
		j.settle(slices.Repeat([]string{"user a result failed", "user b result failed", "user b result ok"}, 4)...)
		j.settle("user a result failed", "user a result failed")
		j.finish(`Burst {"user":"a","n":5}`)
		j.runner.awaitLog(`msg="running a statement"`)
	})
}

func TestMissingHeartbeat(t *testing.T) {
	withEachStore(t, func(j *statementJob) {
		j.define("{fields: {host: string, state: string}}",
			"insert into OutSilent select a.host as host from pattern [every a=events(state = 'up') -> (timer:interval(1 sec) and not events(host = a.host))]")
		j.publish("host a state up", "host b state up", "host b state up", "host b state retired")
		began := time.Now()
		j.start()
		if j.awaitRows(1); time.Since(began) < time.Second {
			j.Error("the alarm came early")
		}
		j.finish(`Silent {"host":"a"}`)
	})
}

const numbered = "{fields: {kind: string, n: long}}"

func TestStateSurvivesKillsUnderLoad(t *testing.T) {
	const rounds, each, keys = 5, 600, 7
	withEachStore(t, func(j *statementJob) {
		j.define(numbered,
			"insert into OutWindow select n, count(*) as seen, sum(n) as total from events(kind = 'load')#time(1 hour)",
			"insert into OutPair select a.n as first, b.n as next from pattern [every a=events(kind = 'load') -> b=events(kind = 'load', n = a.n + 500)]",
			"create variable long added = 0",
			"on events(kind = 'load') set added = added + n",
			"insert into OutVariable select added as total from events(kind = 'ask')",
			"create window Kept#keepall() (n long)",
			"insert into Kept select n from events(kind = 'load')",
			fmt.Sprintf("on events(kind = 'load') as e delete from Kept as k where k.n = e.n - %d", keys),
			"on events(kind = 'ask') insert into OutKept select count(*) as kept, min(k.n) as least from Kept as k",
		)
		var want []string
		n := 0
		for round := range rounds {
			var events []string
			for range each {
				n++
				events = append(events, fmt.Sprint("kind load n ", n))
				want = append(want, fmt.Sprintf(`Window {"n":%d,"seen":%[1]d,"total":%d}`, n, n*(n+1)/2))
				if n > 500 {
					want = append(want, fmt.Sprintf(`Pair {"first":%d,"next":%d}`, n-500, n))
				}
			}
			before := len(j.rows())
			j.start()
			// Each round is killed further into its events, with more still arriving.
			for part := range slices.Chunk(events, 20) {
				j.publish(part...)
				if len(j.rows()) > before+round*each/rounds && j.runner.cmd.ProcessState == nil {
					j.kill()
				}
				time.Sleep(time.Millisecond)
			}
			if j.runner.cmd.ProcessState == nil {
				j.awaitRows(before + 1 + round*each/rounds)
				j.kill()
			}
		}
		j.start()
		j.settle("kind ask")
		j.finish(append(want, fmt.Sprintf(`Variable {"total":%d}`, n*(n+1)/2), fmt.Sprintf(`Kept {"kept":%d,"least":%d}`, keys, n-keys+1))...)
	})
}

func TestARedeliveredEventCountsOnce(t *testing.T) {
	withEachStore(t, func(j *statementJob) {
		permit := func(rule string) {
			if err := j.redis.Client.Do(j.Context(), "ACL", "SETUSER", "default", rule).Err(); err != nil {
				j.Fatal(err)
			}
		}
		j.define(numbered, "insert into OutTotal select sum(n) as total from events")
		permit("-xack")
		j.start()
		j.publish("n 1", "n 10")
		j.awaitRows(2)
		j.kill()
		if pending := j.redis.Client.XPending(j.Context(), "s", "g").Val(); pending.Count != 2 {
			j.Fatalf("pending: %+v, want both events", pending)
		}
		permit("+xack")
		j.start()
		j.settle("n 100")
		j.finish(`Total {"total":1}`, `Total {"total":11}`, `Total {"total":111}`)
	})
}

func TestATimerThatCameDueDuringAStopFires(t *testing.T) {
	withEachStore(t, func(j *statementJob) {
		j.define(numbered, "insert into OutLate select a.n as n from pattern [every a=events -> timer:interval(1500 msec)]")
		j.start()
		j.settle("n 1", "n 2")
		j.kill()
		time.Sleep(1500 * time.Millisecond)
		j.start()
		j.finish(`Late {"n":1}`, `Late {"n":2}`)
	})
}

func TestAnEditKeepsTheStateOfOtherStatements(t *testing.T) {
	const kept = "insert into OutKept select sum(n) as total from events#length(10)"
	withEachStore(t, func(j *statementJob) {
		j.define(numbered, kept, "insert into OutEdited select sum(n) as total from events#length(10)")
		j.start()
		j.settle("n 1", "n 10")
		j.kill()
		j.define(numbered, "insert into OutEdited select sum(n) as total from events#length(20)", kept)
		j.start()
		j.settle("n 100")
		j.finish(`Kept {"total":1}`, `Kept {"total":11}`, `Kept {"total":111}`, `Edited {"total":1}`, `Edited {"total":11}`, `Edited {"total":100}`)
	})
}

func TestABacklogGivesTheRowsOfLiveTraffic(t *testing.T) {
	// Events are a tick apart, but for a gap after the fifth.
	const tick = 100 * time.Millisecond
	ticks := []int{0, 1, 2, 3, 4, 25, 26, 27}
	for name, stopAt := range map[string]int{"live": -1, "backlog": 2} {
		t.Run(name, func(t *testing.T) {
			withEachStore(t, func(j *statementJob) {
				j.define("{fields: {n: long}, time: ts}",
					"insert into OutRecent select n, count(*) as seen from events#time(1500 msec)",
					"insert into OutGap select a.n as n from pattern [every a=events(n < 7) -> (timer:interval(1500 msec) and not events)]")
				j.start()
				j.runner.awaitLog("msg=sending")
				began := time.Now()
				var want []string
				for n, at := range ticks {
					if n == stopAt {
						awaitSettled(j.T, j.redis, "s")
						j.kill()
					}
					ts := began.Add(time.Duration(at) * tick)
					time.Sleep(time.Until(ts))
					j.publish(fmt.Sprintf("n %d ts %s", n, ts.Format(time.RFC3339Nano)))
					want = append(want, fmt.Sprintf(`Recent {"n":%d,"seen":%d}`, n, n%5+1))
				}
				if stopAt >= 0 {
					j.start()
				}
				j.finish(append(want, `Gap {"n":4}`)...)
			})
		})
	}
}
