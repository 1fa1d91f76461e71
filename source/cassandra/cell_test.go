package cassandra

import (
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

func TestACellIsWrittenAsItsTypeSuggests(t *testing.T) {
	const unreadable = ""
	for _, c := range []struct{ cqlType, data, want string }{
		{"int", "", "null"},
		{"timestamp", "", "null"},
		{"text", "", `""`},
		{"decimal", "\x00\x00\x00\x02\xff\x6a", "-1.50"},
		{"decimal", "\x7f\xff\xff\xff\x01", unreadable},
		{"varint", "\x01\x00\x00\x00\x00\x00\x00\x00\x00", "18446744073709551616"},
		{"timestamp", "\x00\x00\x00\x00\x00\x00\x05\xdc", `"1970-01-01T00:00:01.5Z"`},
		{"date", "\x80\x00\x00\x01", `"1970-01-02T00:00:00Z"`},
		{"time", "\x00\x00\x00\x00\x00\x00\x00\x07", "7"},
		{"inet", "\xc0\x00\x02\x01", `"192.0.2.1"`},
		{"map<text, int>", "\x00\x00\x00\x01\x00\x00\x00\x01a\x00\x00\x00\x04\x00\x00\x00\x07", `{"a":7}`},
		{"map<blob, int>", "\x00\x00\x00\x00", unreadable},
	} {
		v, err := (&cell{info: gocql.NewNativeType(4, gocql.TypeCustom, c.cqlType), data: []byte(c.data)}).value()
		if got := string(v.AppendJSON(nil)); (err != nil) != (c.want == unreadable) || err == nil && got != c.want {
			t.Errorf("%s %q is %s, %v; want %s", c.cqlType, c.data, got, err, c.want)
		}
	}
}
