package canal_test

import (
	"errors"
	"fmt"
	"log"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/canal"
	"github.com/tocsin/tocsin/alerting/redundancy"
	"github.com/tocsin/tocsin/internal/document/documenttest"
	"github.com/tocsin/tocsin/sink/pulsar"
	"github.com/tocsin/tocsin/source/mysql"
	schema "github.com/tocsin/tocsin/template/canal"
)

func registry() *config.Registry {
	r := &config.Registry{Formats: []config.Format{canal.Format()}}
	config.AddSource(r, "mysql", mysql.New)
	config.AddTemplate(r, "canal", schema.New)
	config.AddSink(r, "pulsar", pulsar.New)
	return r
}

func servers(more ...string) []string {
	return append([]string{"MYSQL_DSN=canal:hunter22@tcp(db.example:3306)/", "PULSAR_URL=pulsar://broker.example:6650"}, more...)
}

func Example() {
	job, err := registry().Load(config.Options{Environ: servers()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(job.Reads[0].Description)
	fmt.Println(job.Sends[0].Description)
	// Output:
	// mysql Event.Events
	// pulsar pulsar://broker.example:6650 topic persistent://assure1/event/canal
}

func load(t *testing.T, environ []string, files ...string) (*config.Job, error) {
	return registry().Load(config.Options{Environ: environ, Files: documenttest.Files(t, files...)})
}

func TestRedundancy(t *testing.T) {
	defaults := redundancy.Config{PollPeriod: 5 * time.Second, FailoverThreshold: 4, FallbackThreshold: 1}
	secondary := redundancy.Config{PrimaryURL: "http://pri.example", PollPeriod: 2 * time.Second, FailoverThreshold: 7, FallbackThreshold: 3}
	for name, c := range map[string]struct {
		environ, files []string
		want           redundancy.Config // zero for off
	}{
		"off by default":      {environ: []string{"REDUNDANCY_POLL_PERIOD=1"}},
		"by a variable":       {environ: []string{"REDUNDANCY_ENABLED=true"}, want: defaults},
		"by a chart's values": {files: []string{"configData:\nredundancy: {enabled: true}"}, want: defaults},
		"by a flat file":      {files: []string{"LOG_LEVEL: INFO\nredundancy.enabled: 'true'"}, want: defaults},
		"off by a later file": {files: []string{"configData:\nredundancy: {enabled: true}", "REDUNDANCY_ENABLED: false"}},
		"variables win": {
			environ: []string{"REDUNDANCY_PRIMARY_URL=http://pri.example", "REDUNDANCY_POLL_PERIOD=2", "REDUNDANCY_FAILOVER_THRESHOLD="},
			files:   []string{"configData: {REDUNDANCY_POLL_PERIOD: 9, REDUNDANCY_FAILOVER_THRESHOLD: '7', REDUNDANCY_FALLBACK_THRESHOLD: 3}"},
			want:    secondary,
		},
	} {
		job, err := load(t, servers(c.environ...), c.files...)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got redundancy.Config
		if job.Redundancy != nil {
			got = job.Redundancy.Config
		}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestSettingsReachTheJob(t *testing.T) {
	job, err := load(t, servers("LOG_LEVEL=debug", "STREAM_INPUT=mysql:///Faults", "MYSQL_MODE=poll"),
		"replicas: 1\nconfigData: {STREAM_OUTPUT: faults}")
	if err != nil {
		t.Fatal(err)
	}
	if job.LogLevel != slog.LevelDebug || job.Reads[0].Description != "mysql Faults.Events" || !strings.HasSuffix(job.Sends[0].Description, "topic faults") {
		t.Errorf("got the level %v, %v and %v", job.LogLevel, job.Reads, job.Sends)
	}
	if got := fmt.Sprint(job.Warnings); got != "[a.yaml:1:1: replicas: is ignored]" {
		t.Errorf("got the warnings %s", got)
	}
	const lifetime = 99 * 365 * 24 * time.Hour
	if retry := job.Config.Rules[0].Send[0].Retry; retry.Attempts != 0 || retry.For < lifetime || job.Config.Capacity.DeadFor < lifetime {
		t.Errorf("it would give up: %+v, %+v", retry, job.Config.Capacity)
	}
}

func TestOtherVariablesMakeNoJob(t *testing.T) {
	for _, environ := range [][]string{{"LOG_LEVEL=INFO"}, servers("RX.REDIS.HOST=cache")} {
		if _, err := load(t, environ); !errors.Is(err, config.ErrNoJob) {
			t.Errorf("%v: got %v", environ, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	for written, want := range map[string]string{
		"LOG_LEVEL=loud":                  "LOG_LEVEL: must be one of FATAL, ERROR, WARN, INFO and DEBUG",
		"STREAM_INPUT=mysql://db/Event":   "STREAM_INPUT: must be mysql:///DATABASE",
		"STREAM_OUTPUT=persistent://x":    "STREAM_OUTPUT: ",
		"MYSQL_DSN=canal:hunter22@tcp(db": "MYSQL_DSN: ",
		"PULSAR_URL=":                     "PULSAR_URL: is required",
		"PUBLISH_DELETES=maybe":           "PUBLISH_DELETES: must be",
		"SEVERITY_NAMES=4=A;5=B":          "SEVERITY_NAMES: must name each level once",
		"REDUNDANCY_POLL_PERIOD=0":        "REDUNDANCY_POLL_PERIOD: must be a whole number of seconds",
		"REDUNDANCY_FAILOVER_THRESHOLD=0": "REDUNDANCY_FAILOVER_THRESHOLD: must be at least 1",
		"REDUNDANCY_PRIMARY_URL=primary":  "REDUNDANCY_PRIMARY_URL: must be",
	} {
		_, err := load(t, servers(written))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, want) || strings.Contains(got, "\n") || strings.Contains(got, "hunter22") {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
	_, err := load(t, nil, "configData:\n  STREAM_OUTPUTS: x\n  PULSAR_URL: pulsar://broker.example:6650\n")
	for _, want := range []string{`a.yaml:2:3: configData.STREAM_OUTPUTS: unknown setting; did you mean "STREAM_OUTPUT"?`, "configData.MYSQL_DSN: is required"} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
