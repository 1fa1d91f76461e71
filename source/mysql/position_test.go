package mysql

import (
	"bytes"
	"os"
	"testing"

	"github.com/tocsin/tocsin/source"
)

// The fixture is what stores hold. A change to the format needs a new version, not a new fixture.
func TestPositionsOfVersion1StayReadable(t *testing.T) {
	const server = "5f0c1a52-8d1e-11ef-9c3a-0242ac110002"
	want := []logPlace{
		{Flavor: "mariadb", GTIDs: "0-1-42,7-2-9"},
		{Flavor: "mariadb"},
		{Flavor: "mysql", GTIDs: server + ":1-42"},
		{Flavor: "mysql", Server: server, File: "binlog.000007", Offset: 1234},
	}
	fixture, err := os.ReadFile("testdata/positions-v1.jsonl")
	lines := bytes.Fields(fixture)
	if err != nil || len(lines) != len(want) {
		t.Fatalf("read %d positions: %v", len(lines), err)
	}
	for i, line := range lines {
		p, err := decodePosition(line)
		if err != nil || p.Log != want[i] {
			t.Errorf("%s is read as %#v, %v", line, p.Log, err)
		}
		if again, err := p.encode(); err != nil || !bytes.Equal(again, line) {
			t.Errorf("%s is written as %s, %v", line, again, err)
		}
	}
}

func TestAPositionOfVersion1KeepsItsSnapshotAndItsPolls(t *testing.T) {
	for _, saved := range []string{
		`{"version":1,"log":{"flavor":"mariadb"},"unread":["shop.orders"]}`,
		`{"version":1,"log":{"flavor":"mariadb"},"prepared":{"X'78',X'',1":[{"id":"0-1-9/a.b/1","order":"a.b/7","data":"{}","error":"why"}]}}`,
		`{"version":1,"log":{"flavor":"mariadb"},"prepared_at":{"X'78',X'',1":{"id":"0-1-9","before":{"flavor":"mariadb","gtids":"0-1-8"},"undone":[{"first":1,"last":2}]}}}`,
		`{"version":1,"poll":{"shop.orders":{"clock":"changed","from":1772357400,"sent":"AAAAAAAAAAE="}}}`,
	} {
		p, err := decodePosition([]byte(saved))
		if again, _ := p.encode(); err != nil || string(again) != saved {
			t.Errorf("%s is written as %s, %v", saved, again, err)
		}
	}
}

func TestAnUnknownPositionIsNotTakenForAFirstStart(t *testing.T) {
	for _, saved := range []string{`{"version":2}`, `{}`, `1700000000-0`} {
		if _, err := decodePosition([]byte(saved)); !source.IsFatal(err) {
			t.Errorf("%s: got %v, want a fatal error", saved, err)
		}
	}
}
