package expr_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/condition/siddhi"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/manual"
	"github.com/tocsin/tocsin/template"
	"github.com/tocsin/tocsin/template/bloblang"
)

const sample = `{"one": 1, "zero": 0, "text": "5", "most": 9223372036854775807}`

// A language gives the JSON of an expression's value for the sample event.
type language func(src string) (string, error)

func inCondition(src string) (string, error) {
	program, err := dsl.Compile(src, nil)
	if err != nil {
		return "", err
	}
	return render(template.Func(func(dst []byte, e *event.Event) ([]byte, error) {
		v, err := program.Eval(e)
		return v.AppendJSON(dst), err
	}), nil)
}

func inTemplate(src string) (string, error) { return render(template.JSON("{{ " + src + " }}")) }
func inBloblang(src string) (string, error) { return render(bloblang.Mapping("root = " + src)) }

func inEPL(src string) (string, error) {
	text := "insert into Out select " + strings.ReplaceAll(src, "==", "=") + " as v from Sample"
	return column(epl.New(epl.Config{Statements: []epl.Statement{{Text: text}}}))
}

func inSiddhi(src string) (string, error) {
	return column(siddhi.New(siddhi.Config{Statements: []siddhi.Statement{{Text: "from Sample select " + src + " as v insert into Out"}}}))
}

func render(t template.Templater, err error) (string, error) {
	if err != nil {
		return "", err
	}
	e, err := event.Parse([]byte(sample))
	if err != nil {
		return "", err
	}
	text, err := t.Render(nil, e)
	return string(text), err
}

func column(program *epl.Program, err error) (string, error) {
	if err != nil {
		return "", err
	}
	run, err := program.Start(time.Time{})
	if err != nil {
		return "", err
	}
	rows, err := run.Send(time.Time{}, "Sample", []byte(sample))
	if err != nil || len(rows) != 1 {
		return fmt.Sprint(len(rows), " rows"), err
	}
	var row struct{ V json.RawMessage }
	err = json.Unmarshal(rows[0].Data, &row)
	return string(row.V), err
}

func TestTheLanguagesDifferAsTheManualSays(t *testing.T) {
	_, section, _ := strings.Cut(manual.Read(t, "../..", "docs/conditions.md").Prose, "## In the other languages")
	section, _, _ = strings.Cut(section, "\n## ")
	if !strings.Contains(section, sample) {
		t.Fatalf("the manual's event is not %s", sample)
	}
	columns, rows := [][]language{{inCondition, inTemplate}, {inBloblang}, {inEPL}, {inSiddhi}}, 0
	for line := range strings.Lines(section) {
		if !strings.HasPrefix(line, "| `") {
			continue
		}
		rows++
		cells := strings.Split(strings.Trim(strings.ReplaceAll(line, "`", ""), "| \n"), " | ")
		for i, languages := range columns {
			for _, run := range languages {
				got, err := run(cells[0])
				if err != nil {
					got = "error"
				}
				if want := cells[1+i]; got != want {
					t.Errorf("%s, column %d: got %s (%v), want %s", cells[0], 1+i, got, err, want)
				}
			}
		}
	}
	if rows == 0 {
		t.Error("the manual has no table")
	}
}
