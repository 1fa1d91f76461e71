package epl_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/condition/statement"
)

func TestSnapshotLeavesOutSecretsAndOutlastsTheirChange(t *testing.T) {
	now := time.Unix(1e9, 0)
	var rows []string
	emit := func(stream string, data []byte) { rows = append(rows, stream+string(data)) }
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	machine := func(name, clause string) condition.Machine {
		program, err := epl.New(statement.Config{Statements: []statement.Statement{
			{Text: "insert into Some select count(*) as n from E where " + clause},
			{Text: "insert into Total select count(*) as n from E"},
		}})
		must(err)
		return program.WithSecrets(map[string]string{name: clause}).NewMachine()
	}
	first := machine("CLAUSE", "k != 'hunter22'")
	must(first.Apply(now, "E", []byte(`{"k":"a"}`), emit))
	snapshot, err := first.Snapshot()
	if must(err); bytes.Contains(snapshot, []byte("hunter22")) {
		t.Errorf("the snapshot is %q", snapshot)
	}
	for _, c := range []struct{ name, clause, want string }{
		{"CLAUSE", "k != 'hunter22'", `Some{"n":2} Total{"n":2}`},
		{"RENAMED", "k != 'hunter22'", `Some{"n":2} Total{"n":2}`},
		{"CLAUSE", "k != 'rotated'", `Some{"n":1} Total{"n":2}`},
		{"NOT", "k != 'rotated'", `Some{"n":1} Total{"n":2}`},
	} {
		next := machine(c.name, c.clause)
		must(next.Restore(snapshot))
		must(next.Upgrade(now, emit))
		rows = nil
		if must(next.Apply(now, "E", []byte(`{"k":"a"}`), emit)); strings.Join(rows, " ") != c.want {
			t.Errorf("with %s as %s: got %v, want %s", c.name, c.clause, rows, c.want)
		}
	}
}
