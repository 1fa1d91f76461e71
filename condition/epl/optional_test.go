package epl_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition/epl"
)

func TestAPropertyMayBeMarkedAsOptional(t *testing.T) {
	program := must(epl.New(epl.Config{Statements: statements(`
		select ev.id? as id, ev.site?.name as site, ev.pressure?
		from pattern [every ev=iotEvent(cast(cast(pressure?, String), float) > 1.5 and type = "Meter")]`)}))(t)
	now := time.Unix(0, 0)
	run := must(program.Start(now))(t)
	var got []string
	for _, data := range []string{
		`{"type": "Meter", "id": "a"}`,
		`{"type": "Meter", "id": "b", "pressure": 1}`,
		`{"type": "Meter", "id": "c", "pressure": "2"}`,
		`{"type": "Meter", "pressure": 1.75, "site": {"name": "north"}}`,
	} {
		for _, row := range must(run.Send(now, "iotEvent", []byte(data)))(t) {
			got = append(got, string(row.Data))
		}
	}
	want := []string{`{"id":"c","site":null,"ev.pressure?":"2"}`, `{"id":null,"site":"north","ev.pressure?":1.75}`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
