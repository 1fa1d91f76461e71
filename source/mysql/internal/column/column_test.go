package column

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"
)

func sample() (*Table, []any) {
	t := &Table{key: []int{0}}
	var row []any
	add := func(k kind, v any) *column {
		t.columns, row = append(t.columns, newColumn("column", k)), append(row, v)
		return &t.columns[len(row)-1]
	}
	add(kindInteger, uint64(1<<63))
	add(kindText, "link down")
	add(kindText, "\x95\x5c").charset = (&codeTable{long: map[uint64]rune{0x955c: '表'}}).decode
	add(kindBinary, "\x01").width = 16
	add(kindDouble, 0.25)
	add(kindDecimal, "19.90")
	add(kindDate, "2024-01-02 03:04:05.100")
	add(kindEnum, int64(1)).labels = []string{"high"}
	add(kindSet, int64(3)).labels = []string{"a", "b"}
	add(kindJSON, []byte(`{"a": [1, {"b": "\u003c"}]}`))
	add(kindGeometry, append([]byte{0, 0, 0, 0, 1, point, 0, 0, 0}, make([]byte, 16)...))
	return t, row
}

func TestWritingARowDoesNotAllocate(t *testing.T) {
	table, row := sample()
	dst := make([]byte, 0, 1024)
	if n := testing.AllocsPerRun(10, func() { table.AppendKey(table.AppendRow(dst, row), row) }); n != 0 {
		t.Errorf("%v allocations, want none", n)
	}
}

func TestMalformedValuesStillGiveJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"\x00\x00\x00\x00", "\x01", "\x07\x00\x00\x00", "\x03\x00\x00\x00", "\xff", `"`, `\`, `\u0041`, "[", "]", " "})
		stored := ""
		for _, piece := range rapid.SliceOf(pieces).Draw(t, "pieces") {
			stored += piece
		}
		for _, k := range []kind{kindText, kindJSON, kindGeometry, kindSet} {
			c := newColumn("c", k)
			if out := c.append(nil, text(stored)); !json.Valid(out) {
				t.Fatalf("kind %d wrote %s", k, out)
			}
		}
	})
}

func BenchmarkAppendRow(b *testing.B) {
	table, row := sample()
	var dst []byte
	b.ReportAllocs()
	for b.Loop() {
		dst = table.AppendRow(dst[:0], row)
	}
}
