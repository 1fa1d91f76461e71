package bloblang_test

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/template"
	"github.com/tocsin/tocsin/template/bloblang"
)

var answers = flag.String("answers", "testdata/bento.jsonl.gz", "Bento's answers, as internal/bench/bloblang writes them")

func TestAgreesWithBento(t *testing.T) {
	rows := readAnswers(t)
	events, outcomes := rows[0], map[string]int{}
	for _, row := range rows[1:] {
		kind, src := row[0], row[1]
		for i, want := range row[2:] {
			got, err := answer(t, kind, src, events[i])
			if got != want && (kind != "mapping" || !sameJSON(got, want)) {
				t.Errorf("%s\nevent %s\ngot   %s (%v)\nBento %s", src, events[i], got, err, want)
				break
			}
			if strings.HasPrefix(want, "=") {
				want = "value"
			}
			outcomes[want]++
		}
	}
	t.Log(outcomes)
	if outcomes["value"] <= outcomes["error"] {
		t.Errorf("the answers are mostly errors, which proves little: %v", outcomes)
	}
}

func readAnswers(t testing.TB) (rows [][]string) {
	t.Helper()
	file, err := os.Open(*answers)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	lines, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var row []string
		if err := decoder.Decode(&row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

// answer returns what would be sent, in the form of Bento's answers.
func answer(t *testing.T, kind, src, data string) (string, error) {
	t.Helper()
	build := bloblang.Interpolation
	if kind == "mapping" {
		build = bloblang.Mapping
	}
	out, err := render(t, build, src, data)
	if err == nil && kind == "mapping" {
		out, err = render(t, content, "", out)
	}
	switch {
	case errors.Is(err, template.ErrDropped):
		return "dropped", nil
	case err != nil:
		return "error", err
	default:
		return "=" + out, nil
	}
}

func sameJSON(a, b string) bool {
	var x, y any
	return json.Unmarshal([]byte(a[1:]), &x) == nil && json.Unmarshal([]byte(b[1:]), &y) == nil && reflect.DeepEqual(x, y)
}
