package cassandra

import (
	"encoding/json"
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

func FuzzRow(f *testing.F) {
	for _, seed := range []string{"12", " True ", "1e39", "\x00\x00\x00\x07", "\x00\x00\x00\x01\x00\x00\x00\x01"} {
		f.Add([]byte(seed))
	}
	types := []gocql.Type{
		gocql.TypeText, gocql.TypeBlob, gocql.TypeInt, gocql.TypeBigInt, gocql.TypeBoolean, gocql.TypeFloat, gocql.TypeDouble,
		gocql.TypeVarint, gocql.TypeTimestamp, gocql.TypeUUID, gocql.TypeInet, gocql.TypeDate, gocql.TypeTime, gocql.TypeDuration,
		gocql.TypeDecimal,
	}
	streams := definitions{"any": nil}
	for _, name := range []string{"string", "int", "long", "float", "double", "bool"} {
		streams[name] = []Field{{Name: "v", Type: name}}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, cqlType := range types {
			value := cell{"v", gocql.NewNativeType(4, cqlType, ""), data}
			for stream := range streams {
				cells := []cell{value, {streamID, gocql.NewNativeType(4, gocql.TypeText, ""), []byte(stream)}, value}
				if m := streams.message("id", &row{table: &table{keys: 1}, cells: cells}); !json.Valid(m.Data) {
					t.Errorf("type %v as %s became %q", cqlType, stream, m.Data)
				}
			}
		}
	})
}
