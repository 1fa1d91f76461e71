// Package producer writes the stream entries that history-processor rules read.
//
// A [Dumper] is a storage service's STREAM_DUMPING: it records each create, read,
// update or delete that is switched on. A [Notifier] is the SendNotification scenario.
// Both are safe for concurrent use, and make one attempt for each call.
package producer

import (
	"context"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/redis"
)

// Connection says how to reach Redis: see [redis.Connection], and beside it the types of its Sentinel and TLS.
type Connection = redis.Connection

// add writes an entry whose one field is the JSON in body.
func add(ctx context.Context, out *redis.Sink, body []byte) error {
	return out.Send(ctx, sink.Notification{Body: body})
}
