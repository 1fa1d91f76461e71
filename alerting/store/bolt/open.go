package bolt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/internal/local"
	"github.com/tocsin/tocsin/internal/check"
)

// ErrLocked says that the file is already open.
var ErrLocked = errors.New("it is in use by another process: stop that one, or use another data directory")

// Config says where the store is.
type Config struct {
	// Path names the file.
	Path string `yaml:"path,omitempty" validate:"required"`
	// MaxKeys bounds the dedupe keys, which are also held in memory. At the limit, an
	// event with a new key waits for others to expire. The default is 100,000,000.
	MaxKeys int `yaml:"max_keys,omitempty" validate:"gte=0" file:"positive"`
}

const (
	// tryOnce is the lock timeout that does not wait. Zero waits for ever.
	tryOnce = time.Nanosecond
	// tokenBits is the part of a lease's token that counts within one opening of the file.
	tokenBits = 36
)

// Open opens the file, and creates it and its directory for their owner alone if
// they are missing. It reads the file through once, and changes nothing in one that
// it refuses with [ErrLocked], [store.ErrDamaged] or a [*store.VersionError].
func Open(cfg Config) (*Store, error) {
	if err := check.Struct(cfg); err != nil {
		return nil, err
	}
	s := &Store{path: cfg.Path, keys: local.NewKeys(cmp.Or(cfg.MaxKeys, local.DefaultMaxKeys))}
	if err := s.open(); err != nil {
		return nil, s.wrap(err)
	}
	s.startJanitor()
	return s, nil
}

func (s *Store) open() error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(s.path); err == nil && info.Size() > 0 {
		if err := inspect(s.path, info.Size()); err != nil {
			return err
		}
	}
	var err error
	s.db, err = openDB(s.path, &bbolt.Options{
		// After a backlog drains, the list of free pages is megabytes long. It is
		// found again at start-up, rather than written with every commit.
		NoFreelistSync: true,
		FreelistType:   bbolt.FreelistMapType,
		// bbolt would grow the file by a hole, which a full disk cannot fill. See makeRoom.
		NoGrowSync: true,
		OpenFile: func(path string, flag int, mode fs.FileMode) (_ *os.File, err error) {
			s.file, err = os.OpenFile(path, flag, mode)
			return s.file, err
		},
	})
	if err != nil {
		return err
	}
	if err := s.db.Update(s.load); err != nil {
		return errors.Join(err, s.db.Close())
	}
	syncDir(filepath.Dir(s.path))
	return nil
}

func openDB(path string, options *bbolt.Options) (*bbolt.DB, error) {
	options.Timeout = tryOnce
	db, err := bbolt.Open(path, 0o600, options)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum):
		return nil, fmt.Errorf("%w, or the file is not a store: %w", store.ErrDamaged, err)
	}
	return db, err
}

// load lays out a new file and reads what is kept in memory. Leases are not
// stored: it counts the openings, which puts new tokens above all old ones.
func (s *Store) load(tx *bbolt.Tx) error {
	for _, name := range []string{metaBucket, sizesBucket, valuesBucket, expiriesBucket, keysBucket} {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return err
		}
	}
	meta := bucket(tx, metaBucket)
	opening, err := meta.NextSequence()
	if err != nil {
		return err
	}
	s.leases = local.NewLeases(opening << tokenBits)
	restoreKeys(tx, s.keys, time.Now())
	return meta.Put([]byte(versionKey), numbers(formatVersion))
}

// syncDir makes a new file's name durable, on the systems that need and allow it.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

// inspect reads the whole file without changing it. bbolt does the same when it
// opens one for writing, but in a goroutine whose panic at damage nobody can catch.
func inspect(path string, size int64) (err error) {
	db, err := openDB(path, &bbolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", store.ErrDamaged, cause)
		}
	}()
	return db.View(func(tx *bbolt.Tx) error {
		if size < tx.Size() {
			return fmt.Errorf("%w: the file is cut short, at %d of %d bytes", store.ErrDamaged, size, tx.Size())
		}
		if err := checkVersion(tx); err != nil {
			return err
		}
		return tx.ForEach(checkOrder)
	})
}

func checkVersion(tx *bbolt.Tx) error {
	if first, _ := tx.Cursor().First(); first == nil {
		return nil // its first opening ended early
	}
	var version []byte
	if meta := bucket(tx, metaBucket); meta != nil {
		version = meta.Get([]byte(versionKey))
	}
	if len(version) != numberSize {
		return errors.New("the file is a database of some other program")
	}
	if found := number(version); found != formatVersion {
		return &store.VersionError{What: "the file", Found: uint64(found), Known: formatVersion} //nolint:gosec // for a message
	}
	return nil
}

func checkOrder(name []byte, b *bbolt.Bucket) error {
	var previous []byte
	return b.ForEach(func(key, _ []byte) error {
		if bytes.Compare(previous, key) >= 0 {
			return fmt.Errorf("%w: the keys of %q are out of order", store.ErrDamaged, name)
		}
		previous = key
		return nil
	})
}
