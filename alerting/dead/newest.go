package dead

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

// Newest is [List] backwards, from the letter that precedes before or, if that is
// zero, from the last. A caller who stops early has read little of a large store.
func Newest(ctx context.Context, s store.Store, f Filter, before store.ID) iter.Seq2[store.DeadLetter, error] {
	return func(yield func(store.DeadLetter, error) bool) {
		now := time.Now()
		for r, err := range backwards(ctx, s, before, now) {
			if err != nil {
				yield(store.DeadLetter{}, err)
				return
			}
			if l := decode(r); f.picks(&l, now) && (len(f.IDs) == 0 || slices.Contains(f.IDs, l.ID)) && !yield(l, nil) {
				return
			}
		}
	}
}

// backwards makes up for a store's reading only forwards. IDs sort by time, so it reads
// one span of time after another, narrowing a span that is crowded and widening the next.
func backwards(ctx context.Context, s store.Store, before store.ID, now time.Time) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		end := now.UnixNano()
		if before != (store.ID{}) {
			end = before.Time().UnixNano()
		}
		first, err := s.Scan(ctx, layout.DeadTable, store.ID{}, 1)
		for span := int64(time.Second); err == nil && len(first) > 0; {
			start := max(0, end-span)
			var records []store.Record
			var whole bool
			if records, whole, err = between(ctx, s, firstAt(start), before, span > 1); !whole {
				span = max(1, span/4)
				continue
			}
			for _, r := range slices.Backward(records) {
				if !yield(r, nil) {
					return
				}
			}
			if before, end, span = firstAt(start), start, min(span, start/2+1)*2; before.Compare(first[0].ID) <= 0 {
				return
			}
		}
		if err != nil {
			yield(store.Record{}, err)
		}
	}
}

// firstAt returns the lowest ID of an instant.
func firstAt(nanos int64) (id store.ID) {
	binary.BigEndian.PutUint64(id[:], uint64(max(0, nanos)))
	return id
}

// between reads the records from one ID up to another, which if zero is the end.
// If it may, it gives up where there is more than a page of them.
func between(ctx context.Context, s store.Store, from, before store.ID, mayGiveUp bool) (records []store.Record, whole bool, err error) {
	const limit = 256
	after := predecessor(from)
	for pages := 0; pages < 2 || !mayGiveUp; pages++ {
		page, err := s.Scan(ctx, layout.DeadTable, after, limit)
		if err != nil || len(page) == 0 {
			return records, err == nil, err
		}
		for _, r := range page {
			if before != (store.ID{}) && r.ID.Compare(before) >= 0 {
				return records, true, nil
			}
			records, after = append(records, r), r.ID
		}
	}
	return nil, false, nil
}

func predecessor(id store.ID) store.ID {
	for i := len(id) - 1; i >= 0; i-- {
		if id[i]--; id[i] != 0xff {
			return id
		}
	}
	return store.ID{}
}
