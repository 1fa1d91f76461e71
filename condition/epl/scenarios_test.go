package epl_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/event"
)

// A scenario is a paragraph of testdata/scenarios.txt, whose head gives the format.
type scenario struct {
	name       string
	statements []string
	in, out    []string
}

func readScenarios(t testing.TB) (all []scenario) {
	paragraphs := strings.Split(string(must(os.ReadFile("testdata/scenarios.txt"))(t)), "\n\n")
	for _, paragraph := range paragraphs[1:] {
		lines := strings.Split(strings.TrimSpace(paragraph), "\n")
		s := scenario{name: strings.TrimPrefix(lines[0], "# ")}
		for _, line := range lines[1:] {
			if events, ok := strings.CutPrefix(line, "> "); ok {
				s.in = append(s.in, strings.Split(events, "; ")...)
			} else if rows, ok := strings.CutPrefix(line, "< "); ok {
				s.out = append(s.out, strings.Split(rows, "; ")...)
			} else {
				s.statements = append(s.statements, line)
			}
		}
		all = append(all, s)
	}
	return all
}

func declaredStreams() []epl.Stream {
	fields := []epl.Field{{Name: "k", Type: "string"}, {Name: "v", Type: "int"}}
	return []epl.Stream{{Name: "A", Fields: fields}, {Name: "B", Fields: fields}, {Name: "C", Fields: fields}}
}

func TestScenarios(t *testing.T) {
	for _, s := range readScenarios(t) {
		t.Run(s.name, func(t *testing.T) {
			_ = t.Run("declared", func(t *testing.T) { s.check(t, declaredStreams(), false) }) &&
				t.Run("restarting", func(t *testing.T) { s.check(t, declaredStreams(), true) }) &&
				t.Run("dynamic", func(t *testing.T) { s.check(t, []epl.Stream{{Name: "A"}}, true) })
		})
	}
}

// play returns the rows of Out.
func (s scenario) play(t failer, streams []epl.Stream, restarting bool) (got []string) {
	program := must(epl.New(epl.Config{Streams: streams, Statements: statements(s.statements...)}))(t)
	run := must(program.Start(time.Unix(0, 0)))(t)
	for _, in := range s.in {
		now, rows := step(t, run, in)
		if got = append(got, rows...); restarting {
			run = restart(t, program, run, now)
		}
	}
	return got
}

// step takes an input, "second stream k v" or just a second, and returns its time and the rows of Out.
func step(t failer, run *epl.Run, input string) (time.Time, []string) {
	words := strings.Fields(input)
	now := time.Unix(must(strconv.ParseInt(words[0], 10, 64))(t), 0)
	if len(words) == 1 {
		return now, summarize(t, must(run.Advance(now))(t))
	}
	return now, summarize(t, must(run.Send(now, words[1], fmt.Appendf(nil, `{"k": %q, "v": %s}`, words[2], words[3])))(t))
}

func (s scenario) check(t *testing.T, streams []epl.Stream, restarting bool) {
	got, want := s.play(t, streams, restarting), slices.Clone(s.out)
	if !strings.Contains(strings.Join(s.statements, " "), "order by") {
		slices.Sort(got)
		slices.Sort(want)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s\n got %s\nwant %s", strings.Join(s.statements, "\n"), strings.Join(got, "; "), strings.Join(want, "; "))
	}
}

// summarize writes each row of Out as its second and its values.
func summarize(t failer, rows []epl.Row) (summaries []string) {
	for _, row := range rows {
		if row.Stream != "Out" {
			continue
		}
		words := []string{strconv.FormatInt(row.At.Unix(), 10)}
		for _, v := range must(event.OfJSON(string(row.Data)))(t).Members() {
			words = append(words, strings.Trim(v.String(), `"`))
		}
		summaries = append(summaries, strings.Join(words, " "))
	}
	return summaries
}
