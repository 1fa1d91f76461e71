package store

import "fmt"

// MaxTableName is the length in bytes of the longest name that a table can have.
const MaxTableName = 8 << 10

// Validate reports a write that no store could give back. Every store calls it
// before a commit, so that a batch that suits one suits them all.
func (b *Batch) Validate() error {
	for _, w := range b.Writes {
		switch {
		case w.Data == nil:
		case w.Table == "" || len(w.Table) > MaxTableName:
			return fmt.Errorf("record %s: its table's name has %d bytes, want 1 to %d", w.ID, len(w.Table), MaxTableName)
		case w.ID == ID{}:
			return fmt.Errorf("table %q: a record cannot have the zero ID", w.Table)
		case len(w.Data) == 0:
			return fmt.Errorf("table %q: record %s is empty", w.Table, w.ID)
		}
	}
	return nil
}
