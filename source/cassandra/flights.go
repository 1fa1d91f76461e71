package cassandra

import (
	"sync"

	"github.com/tocsin/tocsin/source"
)

// A removal deletes one version of a row, and spares any that is newer.
type removal struct {
	id        string
	statement string
	key       []cell
	timestamp int64
}

// flights are the rows that have been read and that a page might show again.
type flights struct {
	mu      sync.Mutex
	byID    map[string]removal
	deleted []string
	// returned were not settled. They are kept, as the table may by now hold a newer version.
	returned map[string]source.Message
}

func (f *flights) reset() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byID, f.deleted, f.returned = map[string]removal{}, nil, map[string]source.Message{}
}

// add reports whether the row is new.
func (f *flights) add(r removal) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_, known := f.byID[r.id]
	if !known {
		f.byID[r.id] = r
	}
	return !known
}

// settle returns the removals that results call for, and keeps the unsettled for [flights.takeReturned].
func (f *flights) settle(results []source.Result) []removal {
	f.mu.Lock()
	defer f.mu.Unlock()
	due := make([]removal, 0, len(results))
	for _, result := range results {
		if r, known := f.byID[result.ID]; known && result.Err == nil {
			due = append(due, r)
		} else if known {
			f.returned[result.ID] = result.Message
		}
	}
	return due
}

func (f *flights) takeReturned() []source.Message {
	f.mu.Lock()
	defer f.mu.Unlock()
	var messages []source.Message
	for _, m := range f.returned {
		messages = append(messages, m)
	}
	clear(f.returned)
	return messages
}

// markDeleted does not forget the row yet: a page that is on its way may still hold it.
func (f *flights) markDeleted(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.deleted = append(f.deleted, id)
}

// forgetDeleted is for when no page is on its way.
func (f *flights) forgetDeleted() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, id := range f.deleted {
		delete(f.byID, id)
	}
	f.deleted = f.deleted[:0]
}
