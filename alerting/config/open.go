package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/tocsin/tocsin/alerting/store"
)

// OpenStore opens the store that the options chose, else the one that the files
// chose, else the embedded one. The caller closes it. From then on, a [Reloader]
// refuses a job that has another store.
func (j *Job) OpenStore() (store.Store, error) {
	s, err := j.store.openFollowing()
	if err == nil {
		j.store.inUse = s
	}
	return s, err
}

func (c storeChoice) openFollowing() (store.Store, error) {
	s, err := c.open()
	if f, ok := s.(store.Follower); ok && c.follows {
		f.Follow(c.readers)
	}
	return s, err
}

// OpenUsedStore is [Job.OpenStore] for looking at what a runner has left. It fails
// rather than open a store that is new, and so empty.
func (j *Job) OpenUsedStore(ctx context.Context) (store.Store, error) {
	if j.store.name == memoryStore {
		return nil, errors.New("a store in memory lasts only as long as its runner, and none is up")
	}
	if file := j.store.file; file != "" {
		if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no store at %s", file)
		}
	}
	s, err := j.store.openFollowing()
	if f, ok := s.(store.Follower); ok {
		if err := f.Find(ctx); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, err
}

// StoreName describes the store that [Job.OpenStore] opens. It holds no secret.
func (j *Job) StoreName() string { return j.store.name }

// StoreFile returns the path of the embedded store, or nothing if the job has another.
func (j *Job) StoreFile() string { return j.store.file }
