package ruletest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/ruletest"
	httpsink "github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/source/file"
)

func registry() *config.Registry {
	r := &config.Registry{}
	config.AddSource(r, "file", file.New)
	config.AddSink(r, "http", httpsink.New)
	return r
}

func plant(t *testing.T) *config.Job {
	t.Helper()
	job, err := registry().Load(config.Options{Files: []string{"testdata/plant.yaml"}, Environ: []string{"DESK=https://desk.test"}, Store: "memory"})
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func TestFilesThatPass(t *testing.T) {
	ruletest.RunFiles(t, registry(), "testdata")
	ruletest.RunFilesAgainst(t, plant(t).Config, "testdata/plant_test.yaml")
}

func TestCasesInGo(t *testing.T) {
	c := ruletest.Case{
		Name:   "expiry",
		Events: []ruletest.Event{{From: "pumps", JSON: `{"bar": 7, "ts": ${now - 2h | unix}}`, After: time.Minute}},
		Expect: []ruletest.Expectation{{Rule: "pressure", Withheld: "expired", At: new(time.Minute)}},
	}
	ruletest.Run(t, plant(t).Config, c)
	ruletest.RunJob(t, plant(t), c)
}

func wantLines(t *testing.T, got, path string) {
	t.Helper()
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got = strings.ReplaceAll(got, "testdata"+string(filepath.Separator), "")
	if strings.TrimSpace(got) != strings.TrimSpace(string(want)) {
		t.Errorf("got\n%s\nwant %s", got, path)
	}
}

func TestFailuresSayWhereAndWhat(t *testing.T) {
	suite, err := ruletest.Load(registry(), "testdata/failing.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, test := range suite.Tests {
		lines = append(lines, "# "+test.Name())
		for _, failure := range test.Run().Failures {
			// The engine words its own explanations.
			failure.Details = slices.DeleteFunc(failure.Details, func(line string) bool {
				return strings.HasPrefix(line, "event ") || strings.HasPrefix(line, " ")
			})
			lines = append(lines, failure.String())
		}
	}
	wantLines(t, strings.Join(lines, "\n"), "testdata/failing.txt")
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	_, err := ruletest.Load(registry(), "testdata/mistaken.yaml")
	if err == nil {
		t.Fatal("no mistake was found")
	}
	wantLines(t, err.Error(), "testdata/mistaken.txt")
}

func TestAMissingNotificationIsExplained(t *testing.T) {
	suite, err := ruletest.NewForJob(plant(t), ruletest.Case{
		Name: "misspelt",
		Events: []ruletest.Event{
			{From: "pumps", JSON: `{"pump": "P1", "bar": 7}`},
			{From: "pumps", JSON: `{"pump": "P1", "bar": 8}`, After: time.Minute},
			{From: "pumps", JSON: `{"pump": "P2", "bars": 9}`},
		},
		Expect: []ruletest.Expectation{{Rule: "pressure", Count: new(3)}},
	})
	if err != nil {
		t.Fatal(err)
	}
	failures := suite.Tests[0].Run().Failures
	for _, want := range []string{"want 3, got 1", "event 2 at 1m", "duplicate", "bar > 6", "bars"} {
		if len(failures) != 1 || !strings.Contains(failures[0].String(), want) {
			t.Errorf("want %q in %s", want, failures)
		}
	}
}

// A recorder is a TB that keeps what it is told, under the names of its subtests.
type recorder struct {
	name   string
	errors *[]string
}

func (recorder) Helper() {}

func (r recorder) Error(...any) { *r.errors = append(*r.errors, r.name) }

func (r recorder) Run(name string, f func(recorder)) bool {
	f(recorder{r.name + "/" + name, r.errors})
	return true
}

func TestFailuresReachTheHostsTest(t *testing.T) {
	var got []string
	events := []ruletest.Event{{From: "pumps", JSON: `{"bar": 7}`}}
	ruletest.RunJob(recorder{"cases", &got}, plant(t),
		ruletest.Case{Name: "passes", Events: events, Expect: []ruletest.Expectation{{To: "desk"}}},
		ruletest.Case{Name: "fails", Events: events, ExpectNothing: true})
	ruletest.RunJob(recorder{"forgot", &got}, plant(t), ruletest.Case{Name: "no expectation", Events: events})
	ruletest.RunJob(recorder{"no case", &got}, plant(t))
	ruletest.RunFiles(recorder{"no file", &got}, registry())
	ruletest.RunFiles(recorder{"empty", &got}, registry(), t.TempDir())
	if want := []string{"cases/fails", "forgot", "no case", "no file", "empty"}; !slices.Equal(got, want) {
		t.Errorf("got errors in %q, want %q", got, want)
	}
}

func TestPackageTestingIsNotLinked(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || slices.Contains(strings.Fields(string(out)), "testing") {
		t.Errorf("go list: %v\n%s", err, out)
	}
}

var _ ruletest.TB[*testing.B] = (*testing.B)(nil)
