//go:build linux

package survey_test

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A jobShape is a file in which each part between « and » is repeated for every
// rule, with # standing for the rule's number.
type jobShape struct{ name, text string }

const (
	oneSource = "sources: {in: {webhook: {address: '127.0.0.1:0', path: /in}}}\n"
	oneSink   = "sinks: {out: {http: {}}}\n"
	ruleTail  = `when: "model == 'M#' AND severity >= 4", send: [{to: out, url: 'http://127.0.0.1:1/#', body: {id: '{{ id }}'}}]}` + "\n»"
	inRules   = "rules:\n«- {name: r#, from: in, " + ruleTail
)

func nativeJob() jobShape { return jobShape{"native", oneSource + oneSink + inRules} }

func jobShapes() []jobShape {
	return []jobShape{
		nativeJob(),
		{"json", `{"sources": {"in": {"file": {"path": "-"}}}, "sinks": {"out": {"log": {}}}, "rules": [«
			{"from": "in", "when": "model == 'M#'", "send": [{"to": "out"}]},»{"from": "in", "send": [{"to": "out"}]}]}`},
		{"sinks", oneSource + "sinks:\n«  s#: {http: {url: 'http://127.0.0.1:1/#'}, limits: {rate: 9}}\n»" +
			"rules:\n«- {from: in, when: n == #, send: [{to: s#}]}\n»"},
		{"sources", "sources:\n«  s#: {redis: {address: '127.0.0.1:1', stream: s#, group: g}}\n»" + oneSink + "rules:\n«- {from: s#, " + ruleTail},
		{"streams", oneSource + oneSink + "streams:\n«  s#: {from: in, steps: [{filter: n == #}]}\n»rules:\n«- {from: s#, " + ruleTail},
		{"silences", oneSource + oneSink + inRules + "silences:\n«- {rule: r#, when: n == #, until: 2099-01-01T00:00:00Z}\n»"},
		{"throttles", oneSource + oneSink + "rules:\n«- {from: in, throttle: {key: id, per: 1m}, " + ruleTail},
		{"variables", oneSource + oneSink + strings.Replace(inRules, "1/#", "1/${TOKEN}/#", 1)},
		{"history-processor", "REDIS: {HOST: 127.0.0.1, PORT: 1}\nALERTING:\n  RULES:\n«" + `
  - CONDITION: data.model == 'M#' AND data.severity >= 4
    CONSUMER: {GROUP: g, STREAM_NAME: events}
    DESTINATIONS:
      HTTP:
      - {METHOD: POST, URL: 'http://127.0.0.1:1/#', RETRIES: 5, BODY: {id: "__stream__:data.id", note: "__stream__:data.note"}}»`},
		{"expanso", "input: {http_server: {address: '127.0.0.1:0', path: /in}}\noutput: {http_client: {url: 'http://127.0.0.1:1'}}\n" +
			"pipeline:\n  processors:\n«  - mapping: 'root = if this.n == # { deleted() } else { this }'\n»"},
		{"cepheus", `{"host": "http://127.0.0.1:1",
			"in": [{"id": "T.*", "type": "Tank", "isPattern": true, "attributes": [{"name": "level", "type": "double"}]}],
			"out": [{"id": "L", "type": "Leak", "brokers": ["http://127.0.0.1:1"], "attributes": [{"name": "level", "type": "double"}]}],
			"statements": [«"insert into Leak select id, level from Tank(level = #)",» "insert into Leak select id, level from Tank(level < 0)"]}`},
	}
}

func repeatParts(text string, times int) []byte {
	var out []byte
	for text != "" {
		var once, part string
		once, text, _ = strings.Cut(text, "«")
		part, text, _ = strings.Cut(text, "»")
		out = append(out, once...)
		for i := range times {
			out = append(out, strings.ReplaceAll(part, "#", strconv.Itoa(i))...)
		}
	}
	return out
}

// A workshop is a directory with the built runner in it.
type workshop string

func (w workshop) write(b *testing.B, name, text string, times int) {
	succeed(b, os.WriteFile(filepath.Join(string(w), name), repeatParts(text, times), 0o600))
}

func (w workshop) command(b *testing.B, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), "./tocsin", args...)
	cmd.Dir, cmd.Env = string(w), []string{"TOKEN=a-long-token"}
	return cmd
}

// measure runs a command that is to end with the given status.
func (w workshop) measure(b *testing.B, status int, args ...string) {
	for b.Loop() {
		var complaints bytes.Buffer
		cmd := w.command(b, args...)
		cmd.Stderr = &complaints
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
			b.Fatalf("%v: %.300s", err, &complaints)
		}
		reportProcess(b, cmd.ProcessState)
	}
}

func reportProcess(b *testing.B, ended *os.ProcessState) {
	b.ReportMetric((ended.UserTime()+ended.SystemTime()).Seconds()*1000, "cpu-ms")
	b.ReportMetric(float64(ended.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
}

// startAndReload runs the job until it has reloaded with one rule more.
func (w workshop) startAndReload(b *testing.B, rules int) {
	for b.Loop() {
		w.write(b, "job.yaml", nativeJob().text, rules)
		cmd := w.command(b, "run", "--no-watch", "--data-dir", b.TempDir(), "job.yaml")
		log, err := cmd.StderrPipe()
		succeed(b, err)
		lines := bufio.NewScanner(log)
		await := func(message, unit string) {
			start := time.Now()
			for !strings.Contains(lines.Text(), message) {
				if !lines.Scan() {
					b.Fatalf("the runner never logged %q", message)
				}
			}
			b.ReportMetric(time.Since(start).Seconds()*1000, unit)
		}
		succeed(b, cmd.Start())
		await("starting", "start-ms")
		w.write(b, "job.yaml", nativeJob().text, rules+1)
		succeed(b, cmd.Process.Signal(syscall.SIGHUP))
		await("reloaded", "reload-ms")
		succeed(b, cmd.Process.Signal(syscall.SIGTERM))
		await("stopped", "stop-ms")
		succeed(b, cmd.Wait())
		reportProcess(b, cmd.ProcessState)
	}
}

// BenchmarkCommands times the built runner from its start to its exit. Run it with -benchtime 1x.
func BenchmarkCommands(b *testing.B) {
	w := workshop(b.TempDir())
	if out, err := exec.CommandContext(b.Context(), "go", "build", "-o", string(w), "../../examples/tocsin").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	sizes, events := []int{1, 1000, 10_000}, 10_000
	if os.Getenv("TOCSIN_LARGE") != "" {
		sizes, events = append(sizes, 100_000), 100_000
	}
	each := func(name string, job jobShape, run func(b *testing.B, rules int)) {
		for _, rules := range sizes {
			b.Run(fmt.Sprintf("%s/%s/%d", name, job.name, rules), func(b *testing.B) {
				w.write(b, "job.yaml", job.text, rules)
				run(b, rules)
			})
		}
	}
	command := func(status int, args ...string) func(*testing.B, int) {
		return func(b *testing.B, _ int) { w.measure(b, status, args...) }
	}
	for _, job := range jobShapes() {
		each("check", job, command(0, "check", "job.yaml"))
	}
	each("check", jobShape{"mistakes", strings.Replace(jobShapes()[2].text, "to: s#", "to: z#", 1)}, command(2, "check", "job.yaml"))
	each("convert", nativeJob(), command(0, "convert", "job.yaml"))
	each("run", nativeJob(), w.startAndReload)

	const event = `{"id": #, "model": "M0", "severity": 4}`
	w.write(b, "many.jsonl", "«"+event+"\n»", events)
	w.write(b, "few.jsonl", "«"+event+"\n»", 100)
	w.write(b, "job_test.yaml", "job: job.yaml\ntests:\n«- {name: t#, events: [{event: "+event+"}], expect: [{to: out}]}\n»", 100)
	each(fmt.Sprint("try-", events), nativeJob(), command(0, "try", "job.yaml", "many.jsonl"))
	each("explain-100", nativeJob(), command(0, "explain", "job.yaml", "few.jsonl"))
	each("test-100", nativeJob(), command(0, "test", "job_test.yaml"))
}
