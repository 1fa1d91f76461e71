//go:build linux

package survey_test

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
)

// BenchmarkIdle reports the share of a core that the runner takes with nothing to
// do, which should stay under 1%. Use -benchtime 1x.
func BenchmarkIdle(b *testing.B) {
	const webhook = `webhook: {address: "127.0.0.1:0"}`
	program := linkRunner(b)
	idle := func(name, source string, rules int, flags ...string) {
		b.Run(name, func(b *testing.B) {
			job := jobText(source, newSlowReceiver(b, "http", 0).URL, rules)
			launch(b, program, job, flags...).reportIdle(b)
		})
	}
	server := redistest.Start(b)
	idle("webhook", webhook, 1)
	idle("ngsi", `ngsi: {address: "127.0.0.1:0"}`, 1)
	idle("stdin", `file: {path: "-"}`, 1)
	idle("redis", streamSource(server), 1)
	idle("redisStore", streamSource(server), 1, "--store", "redis://"+server.Addr)
	idle("1000Rules", webhook, 1000)
	idle("metricsAndAdmin", webhook, 1000, "--metrics", vacantAddress(b), "--admin", vacantAddress(b))

	waiting := 100_000
	if os.Getenv("TOCSIN_LARGE") == "1" {
		waiting *= 10
	}
	for _, destinations := range []int{1, 1000} {
		b.Run(fmt.Sprintf("waiting=%d/destinations=%d", waiting, destinations), func(b *testing.B) {
			server := redistest.Start(b)
			fillStream(b, server, waiting, destinations)
			p := launch(b, program, jobText(streamSource(server), "http://"+vacantAddress(b), destinations))
			pollUntil(b, func() bool {
				time.Sleep(100 * time.Millisecond)
				groups := server.Client.XInfoGroups(b.Context(), "events").Val()
				return len(groups) == 1 && groups[0].EntriesRead == int64(waiting) && groups[0].Pending == 0
			})
			p.reportIdle(b)
		})
	}
}

// BenchmarkReplicas has one runner and then two drain a Redis group, with the Redis
// store, to a receiver that takes 50 ms. Two should be at least 1.8 times as fast.
// Use -benchtime 1x.
func BenchmarkReplicas(b *testing.B) {
	const events = 12_000
	program := linkRunner(b)
	rate := func(replicas int) float64 {
		server, to := redistest.Start(b), newSlowReceiver(b, "http", 50*time.Millisecond)
		for range replicas {
			defer launch(b, program, jobText(streamSource(server), to.URL, 1), "--store", "redis://"+server.Addr).stop()
		}
		began := time.Now()
		fillStream(b, server, events, 1)
		pollUntil(b, func() bool { return to.requests.Load() >= events })
		return events / time.Since(began).Seconds()
	}
	one, two := rate(1), rate(2)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(one, "one/s")
	b.ReportMetric(two, "two/s")
	b.ReportMetric(two/one, "x")
}

func streamSource(server *redistest.Server) string {
	return fmt.Sprintf("redis: {address: %q, stream: events, group: alerts, field: event}", server.Addr)
}

func fillStream(b *testing.B, server *redistest.Server, events, keys int) {
	pipe, s := server.Client.Pipeline(), serial{keys: keys, size: 100}
	for n := range events {
		pipe.XAdd(b.Context(), &redis.XAddArgs{Stream: "events", Values: []any{"event", s.event(n)}})
		if pipe.Len() == 5000 || n == events-1 {
			_, err := pipe.Exec(b.Context())
			succeed(b, err)
		}
	}
}

// jobText gives each key a rule, and each rule a destination.
func jobText(source, url string, rules int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "sources: {in: {%s}}\nsinks: {out: {http: {}}}\nrules:\n", source)
	for i := range rules {
		fmt.Fprintf(&text, "- {from: in, when: key == %d, send: [{to: out, url: '%s/%[1]d'}]}\n", i, url)
	}
	return text.String()
}

func vacantAddress(b *testing.B) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	succeed(b, err)
	defer l.Close()
	return l.Addr().String()
}

// linkRunner builds the runner, unless TOCSIN_RUNNER names one.
func linkRunner(b *testing.B) string {
	if program := os.Getenv("TOCSIN_RUNNER"); program != "" {
		return program
	}
	program := filepath.Join(b.TempDir(), "tocsin")
	if out, err := exec.Command("go", "build", "-o", program, "../../examples/tocsin").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return program
}

type launched struct {
	pid  int
	stop func()
}

// launch returns once a runner has said that it is starting.
func launch(b *testing.B, program, job string, flags ...string) launched {
	b.Helper()
	dir := b.TempDir()
	file, logFile := filepath.Join(dir, "job.yaml"), filepath.Join(dir, "log")
	succeed(b, os.WriteFile(file, []byte(job), 0o600))
	log, err := os.Create(logFile)
	succeed(b, err)
	defer log.Close()
	cmd := exec.Command(program, append([]string{"run", "--data-dir", dir, file}, flags...)...)
	cmd.Stderr = log
	_, err = cmd.StdinPipe() // which stays open
	succeed(b, err)
	succeed(b, cmd.Start())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait()
	}()
	stop := sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		<-ended
	})
	b.Cleanup(stop)
	pollUntil(b, func() bool {
		text, _ := os.ReadFile(logFile)
		select {
		case <-ended:
			b.Fatalf("the runner ended: %s", text)
		default:
		}
		return bytes.Contains(text, []byte("starting"))
	})
	return launched{cmd.Process.Pid, stop}
}

func (p launched) reportIdle(b *testing.B) {
	const settle, watch = time.Second, 4 * time.Second
	time.Sleep(settle)
	before := p.onProcessor(b)
	time.Sleep(watch)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(p.onProcessor(b)-before)/float64(watch), "%core")
}

// onProcessor sums the threads' times, which unlike the process's are finer than a tick.
func (p launched) onProcessor(b *testing.B) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.pid))
	if succeed(b, err); len(threads) == 0 {
		b.Fatal("the runner has ended, or the kernel keeps no schedstat")
	}
	for _, name := range threads {
		var used time.Duration
		text, err := os.ReadFile(name)
		succeed(b, err)
		_, err = fmt.Sscan(string(text), &used)
		succeed(b, err)
		total += used
	}
	return total
}
