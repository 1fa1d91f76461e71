package mysql

import (
	"bytes"
	"os"
	"testing"
)

// FuzzDecode takes its input as a saved position, and as the header of a compressed transaction.
func FuzzDecode(f *testing.F) {
	saved, err := os.ReadFile("testdata/positions-v1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	for line := range bytes.Lines(saved) {
		f.Add(line)
	}
	f.Add([]byte(`{"version":1,"unread":["a.b"],"poll":{"a.b":{"clock":"c","from":1,"sent":"AAAAAAAAAAE="}}}`))
	f.Add([]byte("\x02\x03\xfc\xff\x00\x01\x01\x13\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		parser := newEventParser("mysql")
		defer parser.close()
		_, _ = parser.openPayload(data)

		p, err := decodePosition(data)
		if err != nil {
			return
		}
		for _, place := range p.Poll {
			place.hashes()
		}
		encoded, _ := p.encode()
		if again, err := decodePosition(encoded); err != nil || again.Log != p.Log {
			t.Errorf("%s came back as %+v, %v", encoded, again, err)
		}
	})
}
