package bolt

import (
	"context"
	"fmt"

	"go.etcd.io/bbolt"

	"github.com/tocsin/tocsin/alerting/store"
)

const (
	// entryOverhead is about what a page spends on an entry beside its data.
	entryOverhead = 32
	// The reserve is as large as the contents, within these bounds.
	leastReserve, mostReserve = 256 << 10, 16 << 20
	// mostStep bounds how far the file grows ahead of need, which a commit waits for.
	mostStep = 1 << 20
)

var _ store.Meter = (*Store)(nil)

// Usage implements [store.Meter]. The file reuses its room, and never shrinks.
func (s *Store) Usage(ctx context.Context) (store.Usage, error) {
	used, err := view(ctx, s, s.used)
	if err != nil {
		return store.Usage{}, err
	}
	info, err := s.file.Stat()
	if err != nil {
		return store.Usage{}, s.wrap(err)
	}
	return store.Usage{Used: used, Allocated: info.Size()}, nil
}

func (s *Store) used(tx *bbolt.Tx) int64 { return tx.Size() - int64(s.db.Stats().FreeAlloc) }

// makeRoom grows the file so that a reserve is left after c. bbolt never changes
// a page in place, so without one a full disk would refuse even a delete.
func (s *Store) makeRoom(c *change) error {
	if c.added == 0 {
		return nil
	}
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	size, used := info.Size(), s.used(c.tx)
	reserve := min(max(used, leastReserve), mostReserve)
	need := used + 2*c.added + reserve // a page may be only half full
	if size >= need {
		return nil
	}
	size, err = s.extend(size, need+min(used/4, mostStep))
	// Giving up on a delivery, or taking a snapshot, writes in order to delete.
	if frees := c.added <= c.freed+c.freed/4; size >= need || frees && size >= need-reserve/2 {
		return nil
	}
	return fmt.Errorf("the file cannot grow: %w", err)
}

// extend appends zeros, so that the disk really sets the room aside, and returns the size reached.
func (s *Store) extend(size, target int64) (int64, error) {
	zeros := make([]byte, 64<<10)
	for size < target {
		n, err := s.file.WriteAt(zeros, size)
		if size += int64(n); err != nil {
			return size, err
		}
	}
	return size, nil
}
