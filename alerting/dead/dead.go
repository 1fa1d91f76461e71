// Package dead lists, replays and purges the dead letters in a store.
//
// It needs no engine. One that runs on the same store takes replays in within a
// second or so, and otherwise they wait for the next to start.
package dead

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
)

const pageSize = 1024

// A Filter picks the dead letters that meet all its conditions. The zero Filter picks all.
type Filter struct {
	IDs  []store.ID
	Rule string
	// Destination is a sink's name, the host of an action's URL with or without its
	// port, or the two as a letter gives them.
	Destination string
	Reason      store.Reason
	// OlderThan and NewerThan go by when the delivery was given up.
	OlderThan, NewerThan time.Duration
}

func (f Filter) picks(l *store.DeadLetter, now time.Time) bool {
	age := now.Sub(l.ID.Time())
	return (f.Rule == "" || f.Rule == l.Delivery.Rule) &&
		(f.Destination == "" || isDestination(f.Destination, l.Delivery.Destination)) &&
		(f.Reason == "" || f.Reason == l.Reason) &&
		(f.OlderThan == 0 || age > f.OlderThan) && (f.NewerThan == 0 || age < f.NewerThan)
}

func isDestination(name, destination string) bool {
	at := strings.LastIndexByte(destination, ' ')
	if name == destination || at < 0 {
		return name == destination
	}
	sink, host := destination[:at], destination[at+1:]
	return name == sink || strings.EqualFold(name, host) || strings.HasPrefix(host, strings.ToLower(name)+":")
}

// List yields the letters that f picks, oldest first. It ends after an error.
func List(ctx context.Context, s store.Store, f Filter) iter.Seq2[store.DeadLetter, error] {
	return func(yield func(store.DeadLetter, error) bool) {
		for letters, err := range pages(ctx, s, f) {
			if err != nil {
				yield(store.DeadLetter{}, err)
			}
			for _, l := range letters {
				if !yield(l, nil) {
					return
				}
			}
		}
	}
}

// Purge deletes the letters that f picks, and returns how many, even after an error.
func Purge(ctx context.Context, s store.Store, f Filter) (purged int, err error) {
	for letters, err := range pages(ctx, s, f) {
		var b store.Batch
		for _, l := range letters {
			b.Delete(layout.DeadTable, l.ID)
		}
		if err == nil && len(letters) > 0 {
			err = s.Commit(ctx, &b)
		}
		if err != nil {
			return purged, err
		}
		purged += len(letters)
	}
	return purged, nil
}

// pages yields what f picks from each page, which may be nothing. It reads no
// more than there was at the start, or a replay that failed again would never end.
func pages(ctx context.Context, s store.Store, f Filter) iter.Seq2[[]store.DeadLetter, error] {
	return func(yield func([]store.DeadLetter, error) bool) {
		now := time.Now()
		next, left, err := reader(ctx, s, f.IDs)
		for err == nil && left > 0 {
			var records []store.Record
			if records, err = next(min(left, pageSize)); len(records) == 0 {
				break
			}
			left -= len(records)
			var letters []store.DeadLetter
			for _, r := range records {
				if l := decode(r); r.Data != nil && f.picks(&l, now) {
					letters = append(letters, l)
				}
			}
			if !yield(letters, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// reader returns a way to read the given records, or else all, and how many there are.
func reader(ctx context.Context, s store.Store, ids []store.ID) (next func(int) ([]store.Record, error), total int, err error) {
	if len(ids) > 0 {
		ids = slices.Compact(slices.SortedFunc(slices.Values(ids), store.ID.Compare))
		return func(int) ([]store.Record, error) {
			id := ids[0]
			ids = ids[1:]
			data, err := s.Get(ctx, layout.DeadTable, []store.ID{id})
			if err != nil {
				return nil, err
			}
			return []store.Record{{ID: id, Data: data[0]}}, nil
		}, len(ids), nil
	}
	tables, err := s.Tables(ctx)
	if i := slices.IndexFunc(tables, func(t store.Table) bool { return t.Name == layout.DeadTable }); i >= 0 {
		total = tables[i].Records
	}
	var after store.ID
	return func(limit int) ([]store.Record, error) {
		records, err := s.Scan(ctx, layout.DeadTable, after, limit)
		if len(records) > 0 {
			after = records[len(records)-1].ID
		}
		return records, err
	}, total, err
}

// decode shows a damaged letter as an unreadable one, so that it hides no others.
func decode(r store.Record) store.DeadLetter {
	l, err := layout.DecodeDeadLetter(r)
	if err != nil {
		return store.DeadLetter{ID: r.ID, Reason: store.Unreadable, Delivery: store.Delivery{ID: r.ID, Data: r.Data, Error: err.Error()}}
	}
	return l
}
