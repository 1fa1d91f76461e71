package column

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzValue leaves out decimals and dates, whose text the server or the driver writes.
func FuzzValue(f *testing.F) {
	point := "\x01\x01\x00\x00\x00" + strings.Repeat("\x40", 16)
	for _, seed := range []string{
		`{"a": [1, "\u00e9\ud83d\ude00\\"]}`, "a,b", "12:00:00.500", "\x00a\xd8\x3d",
		"srid" + point, "srid\x01\x07\x00\x00\x00\x02\x00\x00\x00" + point + "\x01\x04\x00\x00\x00\x01\x00\x00\x00" + point,
	} {
		f.Add(seed, uint64(1))
	}
	var columns []column
	for k := range kindInet + 1 {
		if k != kindDecimal && k != kindDate {
			columns = append(columns, column{kind: k, labels: []string{"a", "", `"`}}, column{kind: k, width: 16})
		}
	}
	for _, name := range []string{"utf16", "utf32", "gb18030", "big5", "sjis", "ujis", "euckr"} {
		cs, err := newCharset(nil, name)
		if err != nil {
			f.Fatal(err)
		}
		columns = append(columns, column{kind: kindText, charset: cs})
	}
	f.Fuzz(func(t *testing.T, raw string, bits uint64) {
		v := text(raw)
		v.bits = bits
		for _, c := range columns {
			if out := c.append(nil, v); !json.Valid(out) || !utf8.Valid(out) {
				t.Errorf("a column of kind %d writes %q", c.kind, out)
			}
		}
		var got, want any
		if out := appendJSON(nil, raw); utf8.ValidString(raw) && json.Unmarshal([]byte(raw), &want) == nil && out[0] != '"' {
			if err := json.Unmarshal(out, &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s became %s", raw, out)
			}
		}
	})
}
