package mysql

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/check"
)

func TestDSN(t *testing.T) {
	for dsn, want := range map[string]server{
		"u:p@tcp(db:3307)/app":                   {"tcp", "db:3307", "u", "p", "app", nil},
		"u:p@:/(?)@tcp(db)/app?parseTime=true\n": {"tcp", "db:3306", "u", "p@:/(?)", "app", nil},
		"u@tcp([::1]:1)":                         {"tcp", "[::1]:1", "u", "", "", nil},
		"u@unix(/tmp/db.sock)/app":               {"unix", "/tmp/db.sock", "u", "", "app", nil},
		"mysql://u:p%40%2F@db/app?tls=true":      {"tcp", "db:3306", "u", "p@/", "app", &TLS{}},
		"mariadb://u@db:1?tls=skip-verify":       {"tcp", "db:1", "u", "", "", &TLS{InsecureSkipVerify: true}},
	} {
		if got, err := parseDSN(dsn, nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v; want %+v", dsn, got, err, want)
		}
	}
}

func TestABadDSNIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, dsn := range []string{
		"hunter2", "u:hunter2@db/app", "u:hunter2@tcp(db/app", "u:hunter2@tcp(db:x)/app", "u:hunter2@tcp(db:70000)/app",
		"u:hunter2@tcp()/app", "u:hunter2@tcp(db)/app?tls=hunter2", "u@tcp(db)/app?hunter2=1", "postgres://u:hunter2@db/app",
		"mysql://u:hunter2%@db/app", "mysql://u:1/hunter2@db/app", "mysql://u:1#hunter2@db/app", "mysql://u:hunter2",
	} {
		_, err := New(Config{DSN: dsn, Tables: []string{"app.t"}})
		if err == nil || !strings.HasPrefix(err.Error(), "dsn") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", dsn, err)
		}
	}
}

func TestNewReportsEveryMistake(t *testing.T) {
	for want, cfg := range map[string]Config{
		"dsn tables":                   {},
		"mode tables[0] tables[2]":     {DSN: "u@tcp(db)/", Tables: []string{"t", "a.t", "a.t"}, Mode: "push"},
		"changed_at heartbeat":         {DSN: "u@tcp(db)/a", Tables: []string{"t"}, ChangedAt: "at", Heartbeat: 5},
		"changed_at deletes server_id": {DSN: "u@tcp(db)/a", Tables: []string{"t"}, Mode: Poll, Deletes: true, ServerID: 9},
	} {
		_, err := New(cfg)
		var fields []string
		for _, err := range check.Split(err) {
			if mistake, ok := errors.AsType[*check.FieldError](err); ok {
				fields = append(fields, mistake.Field)
			}
		}
		if slices.Sort(fields); strings.Join(fields, " ") != want {
			t.Errorf("got mistakes in %v, want %s:\n%v", fields, want, err)
		}
	}
}
