package cassandra_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/cassandra"
	"github.com/tocsin/tocsin/source/sourcetest"
)

func TestConformance(t *testing.T) {
	for _, layout := range layouts {
		t.Run(string(layout), func(t *testing.T) {
			sourcetest.Run(t, func(t *testing.T) sourcetest.Fixture {
				tb, published := newTable(t, layout), 0
				return sourcetest.Fixture{
					Open: func() (source.Source, error) { return cassandra.New(tb.cfg) },
					Publish: func(_ context.Context, data []byte) error {
						row := props{"streamId": "plain:1.0.0"}
						err := json.Unmarshal(data, &row)
						published++
						tb.put(fmt.Sprint(published), row)
						return err
					},
					Redelivers: true,
				}
			})
		})
	}
}

func TestRowsBecomeEventsOrDeadLetters(t *testing.T) {
	const typed = "typed:1.0.0"
	cases := map[string]struct {
		row       props
		data, err string
	}{
		"converted": {row: props{"streamId": typed, "text": `"é"`, "requestCount": " 601 ", "ratio": "0.1", "urgent": "TRUE"}, data: `{"text":"\"é\"","requestCount":601,"ratio":0.1,"urgent":true}`},
		"missing":   {row: props{"streamId": typed, "text": ""}, data: `{"text":"","requestCount":null,"ratio":null,"urgent":null}`},
		"no stream": {row: props{"text": "kept"}, data: `"kept"`, err: `row "no stream": it has no streamId`},
		"unknown":   {row: props{"streamId": "typed:1.0.1"}, data: "typed:1.0.1", err: `did you mean "typed:1.0.0"?`},
		"words":     {row: props{"streamId": typed, "requestCount": "many"}, data: `"many"`, err: "is not a valid int"},
		"too large": {row: props{"streamId": typed, "requestCount": "3000000000"}, err: "is not a valid int"},
		"nan":       {row: props{"streamId": typed, "ratio": "NaN"}, err: `column "ratio" is not a valid double`},
		"maybe":     {row: props{"streamId": typed, "urgent": "maybe"}, err: `column "urgent" is not a valid bool`},
	}
	inBothLayouts(t, func(t *testing.T, tb *table) {
		for key, c := range cases {
			tb.put(key, c.row)
		}
		src := tb.open()
		messages := read(t, src, len(cases))
		for _, m := range messages {
			key, _ := m.Headers.Get("Row-Key")
			c := cases[key]
			if c.err == "" && (m.Err != nil || m.Stream != typed || string(m.Data) != c.data) ||
				c.err != "" && (!strings.Contains(fmt.Sprint(m.Err), c.err) || !strings.Contains(string(m.Data), c.data)) {
				t.Errorf("%s: got %s in %q with %v, want %+v", key, m.Data, m.Stream, m.Err, c)
			}
		}
		ack(t, src, messages, nil)
		tb.wantEmpty()
	})
}

func TestKeyRewrittenBetweenReadAndDeleteIsDeliveredInBothVersions(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, tb *table) {
		tb.say("LK", "first")
		src := tb.open()
		first := read(t, src, 1)
		tb.say("LK", "second")
		ack(t, src, first, nil)
		second := read(t, src, 1)
		if textOf(first[0].Data) != "first" || textOf(second[0].Data) != "second" || first[0].ID == second[0].ID {
			t.Errorf("got %s as %s, then %s as %s", first[0].Data, first[0].ID, second[0].Data, second[0].ID)
		}
		ack(t, src, second, nil)
		tb.wantEmpty()
	})
}

func TestRowInFlightComesAgainOnlyIfItIsReturned(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, tb *table) {
		tb.say("LK", "first")
		src := tb.open()
		first := read(t, src, 1)
		wantNothing(t, src)
		ack(t, src, first, errors.New("not settled"))
		if again := read(t, src, 1); again[0].ID != first[0].ID {
			t.Errorf("%s came again as %s", first[0].ID, again[0].ID)
		}
		wantNothing(t, src)
	})
}

func TestPagesOfAnySizeGiveEachRowWholeAndOnce(t *testing.T) {
	for _, size := range []int{1, 2, 3, 7} {
		inBothLayouts(t, func(t *testing.T, tb *table) {
			tb.cfg.PageSize = size
			for i := range 10 {
				tb.put(fmt.Sprint(i), props{"streamId": "typed:1.0.0", "text": fmt.Sprint(i), "urgent": "true"})
			}
			src, seen := tb.open(), map[string]bool{}
			for range 10 {
				m := read(t, src, 1)
				if seen[string(m[0].Data)] || !strings.Contains(string(m[0].Data), `"urgent":true`) {
					t.Errorf("pages of %d gave %s, a repeat or a part", size, m[0].Data)
				}
				seen[string(m[0].Data)] = true
				ack(t, src, m, nil)
			}
			tb.wantEmpty()
		})
	}
}

// A poller takes six steps over three rows, reading and settling each, and is abandoned after some.
func TestPollerStoppedDeadAtAnyStepLosesNoRow(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, tb *table) {
		tb.cfg.PageSize = 2
		for steps := range 7 {
			for i := range 3 {
				tb.say(fmt.Sprint(i), fmt.Sprint(i))
			}
			doomed, settled := tb.open(), map[string]bool{}
			var held []source.Message
			for step := range steps {
				if step%2 == 0 {
					held = read(t, doomed, 1)
				} else {
					ack(t, doomed, held, nil)
					settled[textOf(held[0].Data)], held = true, nil
				}
			}
			heir, ids := tb.open(), map[string]bool{}
			rest := read(t, heir, 3-len(settled))
			for _, m := range rest {
				settled[textOf(m.Data)], ids[m.ID] = true, true
			}
			if len(settled) != 3 || held != nil && !ids[held[0].ID] {
				t.Errorf("after %d steps: settled %v, the rest as %v, while it held %v", steps, settled, ids, held)
			}
			ack(t, heir, rest, nil)
			tb.wantEmpty()
		}
	})
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := cassandra.New(cassandra.Config{
		Port: 70000, Layout: "rows", Consistency: "any", Password: "hunter2",
		Streams: []cassandra.Stream{{Name: "a", Fields: []cassandra.Field{{Name: "x", Type: "date"}, {Name: "x"}}}, {Name: "a"}},
	})
	for _, field := range []string{"hosts", "port", "layout", "consistency", "username", "streams[0].fields[0].type", "streams[0].fields[1].name", "streams[1]"} {
		if text := fmt.Sprint(err); !strings.Contains(text, field) || strings.Contains(text, "hunter2") {
			t.Errorf("want %s and no password in: %v", field, err)
		}
	}
}
