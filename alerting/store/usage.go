package store

import "context"

// A Meter is a store that can tell how much of a disk it takes.
type Meter interface {
	Usage(ctx context.Context) (Usage, error)
}

// Usage is a store's size in bytes, its own bookkeeping included.
type Usage struct {
	// Allocated is what it takes of the disk, and Used the part that is not free for reuse.
	Used, Allocated int64
}
