package redis

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
)

// FuzzReply takes its input as a whole reply, and as the value of a field.
func FuzzReply(f *testing.F) {
	f.Add("*1\r\n*2\r\n$1\r\ns\r\n*2\r\n*2\r\n$3\r\n1-0\r\n*2\r\n$1\r\na\r\n$7\r\n{\"b\":1}\r\n*2\r\n$3\r\n2-0\r\n*-1\r\n")
	for _, seed := range []string{"*-1\r\n", "-MOVED 1 h:1\r\n", `{},"admin":{}`, "[\"\xff\"]", "-1.5e3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		var r reply
		_, _ = r.Write([]byte(raw))
		entries, _ := r.parse()
		for _, e := range append(entries, entry{fields: event.Fields{{Name: raw, Value: raw}}}) {
			for _, d := range []decoder{{}, {scalars: true}} {
				data, err := d.decode(e.fields)
				if !json.Valid(data) || !utf8.Valid(data) {
					t.Fatalf("%q became %q, %v", e.fields, data, err)
				}
				if object, err := event.OfJSON(string(data)); err == nil && object.Len() != len(e.fields) {
					t.Errorf("%q became %s", e.fields, data)
				}
			}
		}
	})
}
