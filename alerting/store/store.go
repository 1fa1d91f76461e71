// Package store keeps what the engine must not forget: waiting deliveries, dead
// letters, recently seen keys, source positions, leases and the state log.
//
// A [Store] knows only tables of records, named values, keys and leases, and
// changes them in one atomic commit. What the bytes mean is the engine's
// business. Subpackages bolt, redis and memory are the stores, and
// storetest is the suite that each passes.
package store

import (
	"context"
	"time"
)

// A Store is safe for concurrent use, and its caller may keep what it returns.
// It may also be an [Advisor], a [Follower] or a [Meter].
type Store interface {
	// Commit applies all of b or none of it, and returns once that is durable. After
	// an error other than [ErrFenced] the outcome may be unknown; committing the
	// same batch again is harmless. It does not keep b, but may keep its bytes.
	Commit(ctx context.Context, b *Batch) error

	// Tables lists the tables that hold a record, by name.
	Tables(ctx context.Context) ([]Table, error)
	// Scan returns a table's records whose IDs follow after, in order. It returns at
	// most limit, stops early once they pass [PageBytes], and returns none only at the end.
	Scan(ctx context.Context, table string, after ID, limit int) ([]Record, error)
	// Get returns the data of each record, or nil where there is none.
	Get(ctx context.Context, table string, ids []ID) ([][]byte, error)

	// Value returns a named value, or nil.
	Value(ctx context.Context, name string) ([]byte, error)

	// Claim tries each claim in turn and returns an answer for each.
	// Claims need not outlive the process that made them.
	Claim(ctx context.Context, claims []Claim) ([]Answer, error)

	// Acquire takes or renews the named lease for ttl. It fails with [ErrHeld] while
	// another holder's time runs. A holder whose name is the same takes over at
	// once, as after a restart. A renewal, which passes the current Token, keeps
	// it, even after the time ran out; it fails with [ErrFenced] if the lease has
	// been taken or released since. Every other success gives a Token above all
	// earlier ones of that name.
	Acquire(ctx context.Context, want Lease, ttl time.Duration) (Lease, error)
	// Release gives up a lease, if its Token is still the current one.
	Release(ctx context.Context, lease Lease) error

	// Shared reports whether other processes can use the store at the same time.
	Shared() bool
	// Close frees the store's files and connections.
	Close() error
}

// An Advisor is a store that can tell when its server is set up to lose data.
type Advisor interface {
	// Warnings returns a sentence for each risk, with its remedy.
	Warnings(ctx context.Context) []string
}

// A Follower is a shared store that can find a job's namespace by what the job
// reads, so that editing the rules leaves no delivery behind.
type Follower interface {
	// Follow is called first, unless the namespace was written out. It does no I/O.
	Follow(readers []string)
	// Find fails unless an engine has used the namespace. It writes nothing.
	Find(ctx context.Context) error
}

// PageBytes is roughly the most data that one Scan returns.
const PageBytes = 4 << 20

// A Batch is the changes of one commit. They apply in the order of its fields,
// and within a field in order.
type Batch struct {
	// Fences are leases whose tokens must all be current.
	Fences []Lease
	// Writes put and delete records.
	Writes []Write
	// Trims delete the start of tables.
	Trims []Trim
	// Values set and delete named values.
	Values []Value
	// Keys are marked as seen, which ends any claim on them.
	Keys []Seen
}

// Put adds a write of data, which must not be empty, to the batch.
func (b *Batch) Put(table string, id ID, data []byte) {
	b.Writes = append(b.Writes, Write{table, Record{id, data}})
}

// Delete adds a record's removal to the batch.
func (b *Batch) Delete(table string, id ID) { b.Put(table, id, nil) }

// A Record is a row of a table. Its Data is never empty.
type Record struct {
	ID   ID
	Data []byte
}

// A Write puts a record in a table or, if its Data is nil, deletes it.
type Write struct {
	Table string
	Record
}

// A Trim deletes a table's records up to and including an ID.
type Trim struct {
	Table   string
	Through ID
}

// A Table is the name and size of a set of records.
type Table struct {
	Name    string
	Records int
	// Bytes is the total length of the records' Data.
	Bytes int64
}

// A Value sets a name to Data or, if that is nil, deletes it.
type Value struct {
	Name string
	Data []byte
	// For is its lifetime. Zero is for ever.
	For time.Duration
}

// A Key is the hash of something that should happen once.
type Key [16]byte

// Seen marks a key for a time, counted from the commit. It never shortens an earlier mark.
type Seen struct {
	Key Key
	For time.Duration
}

// A Claim asks to be the one that handles a key.
type Claim struct {
	Key Key
	// Owner may pass its own claim again, which restarts the time.
	Owner string
	// For is how long the claim stands. Zero gives up the owner's claim.
	For time.Duration
}

// An Answer is the outcome of a [Claim].
type Answer uint8

// The answers to a claim.
const (
	Granted   Answer = iota // the key is the owner's to handle
	Busy                    // another owner's claim stands
	Duplicate               // the key has been seen
	Full                    // the key is new, and the store has no room for more
)

// A Lease is the sole right to something, for as long as it is renewed.
type Lease struct {
	Name, Holder string
	// Token is zero until the lease is acquired.
	Token uint64
}
