package epl_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/internal/check"
)

func room() epl.Stream {
	return epl.Stream{Name: "Room", Fields: []epl.Field{{Name: "id", Type: "string"}, {Name: "temperature", Type: "double"}}}
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	_, err := epl.New(epl.Config{
		Streams: []epl.Stream{room(), room(), {Name: "Door", Time: "a[", Fields: []epl.Field{{Name: "open", Type: "boool"}, {Name: "open"}}}},
		Statements: statements(
			"select id\r\nfrom Room where temperatur > 20",
			"select * from Room",
			"",
			"select id from Room.win:sort(3)"),
		StateBytes: -1,
	})
	var settings []string
	for _, mistake := range check.Split(err) {
		if wrong, ok := errors.AsType[*check.FieldError](mistake); ok {
			settings = append(settings, wrong.Field)
		}
	}
	slices.Sort(settings)
	want := []string{
		"state_bytes", "statements[0].text", "statements[2].text", "statements[3].text", "streams[1].name",
		"streams[2].fields[0].type", "streams[2].fields[1].name", "streams[2].fields[1].type", "streams[2].time",
	}
	if !slices.Equal(settings, want) {
		t.Errorf("got mistakes in %v, want them in %v:\n%v", settings, want, err)
	}
	at, ok := errors.AsType[*epl.Error](err)
	if !ok || at.Line != 2 || at.Column != 17 || !strings.HasSuffix(at.Error(), "did you mean \"temperature\"?\n  from Room where temperatur > 20\n                  ^") {
		t.Errorf("got %v, want a caret and a suggestion at 2:17", at)
	}
}

func TestAProgramDescribesItself(t *testing.T) {
	program := must(epl.New(epl.Config{Streams: []epl.Stream{room()}, Statements: []epl.Statement{
		{Text: "insert into Mean select id, avg(temperature) as mean, count(*) as n from Room group by id"},
		{Name: "Opened", Text: "select door.id as id from Door"},
	}}))(t)
	if got := program.Outputs(); !slices.Equal(slices.Sorted(slices.Values(got)), []string{"Mean", "Opened"}) {
		t.Errorf("the outputs are %v", got)
	}
	if got := program.Inputs(); !slices.Equal(slices.Sorted(slices.Values(got)), []string{"Door", "Room"}) {
		t.Errorf("the inputs are %v", got)
	}
	want := []epl.Field{{Name: "id", Type: "string"}, {Name: "mean", Type: "double"}, {Name: "n", Type: "long"}}
	if got := program.Fields("Mean"); !slices.Equal(got, want) {
		t.Errorf("the fields are %v", got)
	}
	if got := program.Statements(); got[0].Name != "statement-1" || got[1].Name != "Opened" {
		t.Errorf("the statements are %v", got)
	}
}

func TestABadEventIsAnErrorAndTheRunCarriesOn(t *testing.T) {
	program := must(epl.New(epl.Config{Streams: []epl.Stream{room()}, Statements: statements("select sum(temperature) as total from Room")}))(t)
	now := time.Unix(0, 0)
	run := must(program.Start(now))(t)
	for _, bad := range []struct{ stream, data, want string }{
		{"Room", `{"temperature": "warm"}`, "temperature"},
		{"Room", `{"temperature": `, "JSON"},
		{"Rooms", `{"temperature": 1}`, `did you mean "Room"?`},
	} {
		if rows, err := run.Send(now, bad.stream, []byte(bad.data)); len(rows) > 0 || err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("%s gave %v and %v, want an error with %q", bad.data, rows, err, bad.want)
		}
	}
	rows := must(run.Send(now, "Room", []byte(`{"temperature": "2.5"}`)))(t)
	if len(rows) != 1 || string(rows[0].Data) != `{"total":2.5}` {
		t.Errorf("got %s", rows)
	}
}

func TestFullStateRefusesEventsUntilThereIsRoom(t *testing.T) {
	program := must(epl.New(epl.Config{StateBytes: 4096, Statements: statements("select k, count(*) from A#time(1 min) group by k")}))(t)
	run := must(program.Start(time.Unix(0, 0)))(t)
	var err error
	for i := 0; err == nil && i < 1000; i++ {
		_, err = run.Send(time.Unix(0, 0), "A", fmt.Appendf(nil, `{"k": %d}`, i))
	}
	if !errors.Is(err, epl.ErrStateFull) {
		t.Fatalf("got %v, want the state to be full", err)
	}
	if _, err := run.Send(time.Unix(60, 0), "A", []byte(`{"k": 0}`)); err != nil {
		t.Errorf("after the window has emptied: %v", err)
	}
}
