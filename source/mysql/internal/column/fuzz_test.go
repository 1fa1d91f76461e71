package column

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// FuzzValue leaves decimals and dates to targets of their own, as their text has a form.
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
		if k != kindDecimal && k != kindDate && k != kindTimestamp {
			columns = append(columns, column{kind: k, labels: []string{"a", "", `"`}}, column{kind: k, width: 16})
		}
	}
	for _, name := range []string{"utf16", "utf32", "gb18030"} {
		cs, err := newCharset(nil, name)
		if err != nil {
			f.Fatal(err)
		}
		columns = append(columns, column{kind: kindText, charset: cs})
	}
	codes := codeTable{long: map[uint64]rune{0xd83d: 'a', 0x8fa1a1: 'b'}}
	columns = append(columns, column{kind: kindText, charset: codes.decode})
	f.Fuzz(func(t *testing.T, raw string, bits uint64) {
		_ = (&Table{compressed: []int{0}}).Inflate([]any{raw})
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

// FuzzDecimal wants the same number, with all its places, of any text that a server or the library writes.
func FuzzDecimal(f *testing.F) {
	f.Add(false, []byte{0, 0, 1}, []byte{5, 0})
	f.Add(true, []byte{}, []byte{})
	digits := func(of []byte, most int) (text string) {
		for _, b := range of[:min(len(of), most)] {
			text += fmt.Sprint(b % 10)
		}
		return text
	}
	f.Fuzz(func(t *testing.T, negative bool, whole, places []byte) {
		in, fraction := cmp.Or(digits(whole, 65), "0"), strings.TrimSuffix("."+digits(places, 38), ".")
		if negative { // ZEROFILL implies UNSIGNED
			in = "-" + cmp.Or(strings.TrimLeft(in, "0"), "0")
		}
		in += fraction
		out := (&column{kind: kindDecimal}).append(nil, text(in))
		want, _ := new(big.Rat).SetString(in)
		if got, ok := new(big.Rat).SetString(string(out)); !ok || !json.Valid(out) || got.Cmp(want) != 0 || !strings.HasSuffix(string(out), fraction) {
			t.Errorf("%s became %s", in, out)
		}
	})
}

// FuzzDate wants RFC 3339 of every real instant, and the server's own spelling of all else but the zero date.
func FuzzDate(f *testing.F) {
	f.Add(uint16(2024), uint8(2), uint8(29), uint64(3_600_100_000), uint8(3))
	f.Add(uint16(2024), uint8(2), uint8(31), uint64(0), uint8(0))
	f.Add(uint16(0), uint8(0), uint8(0), uint64(0), uint8(6))
	f.Fuzz(func(t *testing.T, year uint16, month, day uint8, micros uint64, places uint8) {
		date := fmt.Sprintf("%04d-%02d-%02d", year%10000, month%13, day%32)
		clock := time.UnixMicro(int64(micros % 86_400e6)).UTC().Format(strings.TrimSuffix(" 15:04:05."+strings.Repeat("0", int(places%7)), "."))
		for _, in := range []string{date, date + clock} {
			want := `"` + trimFraction(in) + `"`
			if at, err := time.Parse(time.DateTime, in); err == nil {
				want = `"` + at.Format(time.RFC3339Nano) + `"`
			} else if date == "0000-00-00" {
				want = "null"
			}
			if got := string((&column{kind: kindDate}).append(nil, text(in))); got != want {
				t.Errorf("%s became %s, want %s", in, got, want)
			}
		}
	})
}
