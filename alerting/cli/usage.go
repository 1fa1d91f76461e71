package cli

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

// A storeUse is what a store holds.
type storeUse struct {
	waiting, dead store.Table
	// disk is zero unless the store is a [store.Meter].
	disk store.Usage
}

func measure(ctx context.Context, s store.Store) (u storeUse, err error) {
	tables, err := s.Tables(ctx)
	if err != nil {
		return u, err
	}
	for _, t := range tables {
		if _, isQueue := layout.QueueOf(t.Name); isQueue {
			u.waiting.Records += t.Records
			u.waiting.Bytes += t.Bytes
		} else if t.Name == layout.DeadTable {
			u.dead = t
		}
	}
	if meter, ok := s.(store.Meter); ok {
		u.disk, err = meter.Usage(ctx)
	}
	return u, err
}

func (u storeUse) String() string {
	text := fmt.Sprintf("%d waiting (%s), %d dead (%s)", u.waiting.Records, byteSize(u.waiting.Bytes), u.dead.Records, byteSize(u.dead.Bytes))
	if u.disk.Allocated > 0 {
		text += fmt.Sprintf("; the file takes %s, of which %s is in use", byteSize(u.disk.Allocated), byteSize(u.disk.Used))
	}
	return text
}

// logUse does not wait long, as a runner starts and stops while its store is down.
func (d *desk) logUse(ctx context.Context, log *slog.Logger) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	u, err := measure(ctx, d.store)
	if err != nil {
		log.Warn("cannot tell the store's use", "error", err)
		return
	}
	attrs := []slog.Attr{
		slog.String("store", d.storeName()),
		slog.Int("waiting", u.waiting.Records), slog.Int64("waiting_bytes", u.waiting.Bytes),
		slog.Int("dead_letters", u.dead.Records), slog.Int64("dead_bytes", u.dead.Bytes),
	}
	if u.disk.Allocated > 0 {
		attrs = append(attrs, slog.Int64("file_bytes", u.disk.Allocated), slog.Int64("file_used_bytes", u.disk.Used))
	}
	log.LogAttrs(ctx, slog.LevelInfo, "store use", attrs...)
}
