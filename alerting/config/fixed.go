package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/document"
)

const needsRestart = "cannot change while the job runs; put it back, or restart"

// fixedIn returns what a job keeps of its document: the settings that cannot change.
func fixedIn(doc *document.Node) *document.Node {
	return document.NewMap(doc.Place, "", doc.Get("store"), doc.Get("redundancy")).Detach()
}

// placeOf returns one of those settings, or else the start of the job.
func (j *Job) placeOf(key string) *document.Node { return cmp.Or(j.fixed.Get(key), j.fixed) }

// checkFixed reports the settings in which j may not differ from the running job, and does.
func (j *Job) checkFixed(running *Job) error {
	var errs []error
	if running.store.inUse != nil && j.store.settings != running.store.settings {
		errs = append(errs, j.placeOf("store").Errorf("the store (%s) %s", running.StoreName(), needsRestart))
	}
	if !reflect.DeepEqual(j.Redundancy, running.Redundancy) {
		errs = append(errs, j.placeOf("redundancy").Errorf("redundancy %s", needsRestart))
	}
	if (j.Served == nil) != (running.Served == nil) {
		errs = append(errs, j.placeOf("").Errorf("whether the job is one file with a configuration API %s", needsRestart))
	}
	return errors.Join(errs...)
}

// inheritStore makes the running job's store j's own. A [Follower] finds its
// namespace by what the job reads, so what j reads must lead there after a restart.
func (j *Job) inheritStore(ctx context.Context, running *Job) error {
	if running.store.inUse == nil {
		return nil
	}
	all := slices.Clone(running.store.readers)
	for _, reader := range j.store.readers {
		if !slices.Contains(all, reader) {
			all = append(all, reader)
		}
	}
	heir := running.store
	heir.readers = all
	if _, ok := heir.inUse.(store.Follower); ok && heir.follows && len(all) > len(running.store.readers) {
		if err := j.leadTo(ctx, heir); err != nil {
			return j.placeOf("store").Locate(err)
		}
	}
	j.store = heir
	return nil
}

// leadTo leaves a pointer from each of j's readers to the namespace of a store in use.
func (j *Job) leadTo(ctx context.Context, home storeChoice) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if _, err := home.inUse.Tables(ctx); err != nil { // which also settles its name
		return fmt.Errorf("the store must be up to learn of a new stream or group: %w", err)
	}
	if found, err := j.OpenUsedStore(ctx); err == nil {
		defer found.Close()
		if there, here := fmt.Sprint(found), fmt.Sprint(home.inUse); there != here {
			return fmt.Errorf("what the job now reads belongs to the store %s, and the store (%s) %s", there, here, needsRestart)
		}
	}
	s, err := home.openFollowing()
	if err != nil {
		return err
	}
	_, err = s.Tables(ctx) // any call leaves the pointers
	return errors.Join(err, s.Close())
}
