package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
)

func TestEventTextCannotSteerATerminal(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"\x1b[2J", "\u009b", "\x9b", "\xff", "\r", "\n", "\t", "\x7f", "\u202e", "\U000e0001", `"`, "é"}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "text"), "")
		letter := store.DeadLetter{Delivery: store.Delivery{
			Error: text, Destination: text, EventID: text, Data: []byte(`"` + text + `"`), Headers: event.Fields{{Name: text, Value: text}},
		}}
		for _, req := range []request{{Verb: verbList}, {Verb: verbShow}, {JSON: true}} {
			var out bytes.Buffer
			_, err := printLetters(&out, req, func(yield func(store.DeadLetter, error) bool) { yield(letter, nil) })
			if err != nil || !utf8.Valid(out.Bytes()) || bytes.ContainsFunc(out.Bytes(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
				t.Fatalf("printed %q, error %v", &out, err)
			}
			var line letterLine
			if req.JSON && (json.Unmarshal(out.Bytes(), &line) != nil || utf8.ValidString(text) && line.Error != text) {
				t.Fatalf("%q does not decode to the same text", &out)
			}
		}
	})
}

func TestTheTableStreams(t *testing.T) {
	made := 0
	endless := func(yield func(store.DeadLetter, error) bool) {
		for made = 1; made < 10*alignedRows && yield(store.DeadLetter{}, nil); {
			made++
		}
	}
	closed := writerFunc(func([]byte) error { return io.ErrClosedPipe })
	if _, err := printLetters(closed, request{Verb: verbList}, endless); err == nil || made > alignedRows {
		t.Errorf("read %d letters before the first write, error %v", made, err)
	}
}

func TestShadowRefusesASourceThatItWouldRob(t *testing.T) {
	job := &config.Job{Reads: []config.Feed{{Endpoint: config.Endpoint{Name: "orders"}}}}
	job.Config.Sources = map[string]source.Source{"orders": struct{ source.Source }{}}
	s := &shadowing{runner: new(runner)}
	s.job.Store(job)
	if _, err := s.configure(job); err == nil || !strings.Contains(err.Error(), `"orders"`) {
		t.Errorf("got %v, want the source's name", err)
	}
}
