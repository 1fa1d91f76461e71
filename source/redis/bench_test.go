package redis_test

import (
	"strings"
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/source"
)

// BenchmarkReadAndAck takes one entry of about 500 bytes as its operation.
// The time includes the server's.
func BenchmarkReadAndAck(b *testing.B) {
	const backlog, page = 50_000, 1000
	value := `{"action":"UPDATE","id":"CPE0012345","ts":1720886400,"severity":3,"model":"M17","tags":["a","b","c"],` +
		`"where":{"site":"north","rack":12,"up":true},"note":"said \"hello\"","pad":"` + strings.Repeat("x", 320) + `"}`
	server := redistest.Start(b)
	pipe := server.Client.Pipeline()
	for range backlog {
		pipe.XAdd(b.Context(), &goredis.XAddArgs{Stream: stream, Values: []string{"dbservice_data", value}})
	}
	_, err := pipe.Exec(b.Context())
	must(b, err)
	s := open(b, server.Config())
	messages, done := make([]source.Message, page), make([]source.Result, page)

	b.ReportAllocs()
	b.ResetTimer()
	for total := 0; total < b.N; {
		if total%backlog == 0 {
			must(b, server.Client.XGroupSetID(b.Context(), stream, group, "0").Err())
		}
		n, err := s.Read(b.Context(), messages)
		must(b, err)
		for i, m := range messages[:n] {
			done[i].Message = m
		}
		must(b, s.Ack(b.Context(), done[:n]))
		total += n
	}
}
