package endurance_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
)

// streamJob sends each event of the server's stream to the receiver.
func streamJob(t *testing.T, server *redistest.Server, to *receiver, more string) string {
	return writeJob(t, fmt.Sprintf(`
sources: {in: {redis: {address: %q, stream: events, group: alerts, field: event}}}
sinks: {out: {http: {url: %q}}}
rules: [{name: all, from: in, send: [{to: out, body: {n: "__stream__:n"}}]}]
%s`, server.Addr, to.url, more))
}

// fill adds events of about 500 bytes.
func fill(t *testing.T, server *redistest.Server, events int) {
	t.Helper()
	pipe, pad := server.Client.Pipeline(), strings.Repeat("x", 480)
	for n := range events {
		pipe.XAdd(t.Context(), &redis.XAddArgs{Stream: "events", Values: []string{"event", fmt.Sprintf(`{"pad":%q,"n":%d}`, pad, n)}})
		if pipe.Len() == 5000 || n == events-1 {
			if _, err := pipe.Exec(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// acknowledged reports whether the group has read the whole stream and holds none of it.
func acknowledged(t *testing.T, server *redistest.Server) bool {
	stream, err := server.Client.XInfoStream(t.Context(), "events").Result()
	groups, _ := server.Client.XInfoGroups(t.Context(), "events").Result()
	return err == nil && len(groups) == 1 && groups[0].Pending == 0 && groups[0].LastDeliveredID == stream.LastGeneratedID
}
