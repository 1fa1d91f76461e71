package fiware

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"sync"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/logs"
)

const (
	// followEvery is how soon a replica learns of a configuration that was posted to another.
	followEvery  = time.Second
	storeTimeout = 10 * time.Second
)

// fileDigest tells whether the file has changed. Layout does not count.
func (s *Service) fileDigest() string {
	file := s.file.Load()
	if file == nil {
		return ""
	}
	sum := sha256.Sum256(file.AppendJSON(nil))
	return hex.EncodeToString(sum[:])
}

// change saves next as the tenant's configuration and then runs it. Nil deletes.
func (s *Service) change(t *tenant, next *run) error {
	t.changing.Lock()
	defer t.changing.Unlock()
	ctx, cancel := context.WithTimeout(s.life, storeTimeout)
	defer cancel()
	if err := ctx.Err(); err != nil {
		return err
	}
	r := record{Tenant: t.name, Origin: deleted, File: s.fileDigest()}
	if next != nil {
		r.Origin = posted
		if err := s.records.fill(&r, next.doc); err != nil {
			return err
		}
	}
	if err := s.save(ctx, t, &r); err != nil {
		return err
	}
	t.revision = r.Revision
	s.switchTo(t, next)
	if t.log.Info("the configuration was " + string(r.Origin)); next == nil && s.life.Err() == nil {
		if err := alerting.ForgetStatements(s.life, t.store); err != nil {
			t.log.Warn("the statements' state stays in the store until the next configuration", "error", err)
		}
	}
	return nil
}

// save first finishes a deletion that a crash or another replica may have got in the way of.
func (s *Service) save(ctx context.Context, t *tenant, r *record) error {
	last, err := s.records.get(ctx, t.name)
	if err == nil && last.Origin == deleted && t.running() == nil {
		err = alerting.ForgetStatements(ctx, t.store)
	}
	if err != nil {
		return err
	}
	return s.records.put(ctx, r)
}

// recall waits for the store and returns its records, once it has settled whether the file wins.
func (s *Service) recall(ctx context.Context) (stored []record, err error) {
	log := logs.Throttle(s.cfg.Logger)
	err = backoff.Reconnect().Retry(ctx, func() (err error) {
		if err := s.considerFile(ctx); err != nil {
			return err
		}
		stored, err = s.records.list(ctx)
		return err
	}, func(err error) bool {
		log.Warn("cannot read the stored configurations; trying again", "error", err)
		return true
	})
	if err == nil && len(stored) == 0 {
		log.Info("there is no configuration: waiting for one at /v1/admin/config")
	}
	return stored, err
}

func (s *Service) considerFile(ctx context.Context) error {
	file := s.file.Load()
	if file == nil {
		return nil
	}
	t, digest := s.findOrAdd(defaultTenant), s.fileDigest()
	switch last, err := s.records.get(ctx, defaultTenant); {
	case err != nil:
		return err
	case last.File == digest && last.Origin == posted:
		t.log.Warn("the file is set aside for the configuration that was posted after it; edit the file, or delete that configuration, to go back", "file", file.Origin)
		return nil
	case last.File == digest && last.Origin == inFile:
		return nil
	case last.Origin == posted:
		t.log.Warn("the file has changed since a configuration was posted, and replaces it", "file", file.Origin)
	}
	return s.save(ctx, t, &record{Tenant: defaultTenant, Origin: inFile, File: digest})
}

// documentOf returns nil if the record stands for no configuration.
func (s *Service) documentOf(r record) (*document.Node, error) {
	switch {
	case r.Origin == posted:
		return s.records.open(r)
	case r.Origin != deleted && r.Tenant == defaultTenant:
		return s.file.Load(), nil
	default:
		return nil, nil
	}
}

// catchUp has each tenant run what the store holds for it.
func (s *Service) catchUp(stored []record) (ok bool) {
	var tasks sync.WaitGroup
	failed := make(chan struct{}, len(stored))
	for _, r := range stored {
		if s.cfg.MultiTenant || r.Tenant == defaultTenant {
			tasks.Go(func() {
				if !s.adopt(s.findOrAdd(r.Tenant), r) {
					failed <- struct{}{}
				}
			})
		} else if r.Origin == posted {
			s.cfg.Logger.Warn("a stored tenant is not run without --multi-tenant", "tenant", r.Tenant.String())
		}
	}
	tasks.Wait()
	return len(failed) == 0
}

// adopt reports false if the store could not be read.
func (s *Service) adopt(t *tenant, r record) (ok bool) {
	t.changing.Lock()
	defer t.changing.Unlock()
	if t.revision == r.Revision {
		return true
	}
	if t.revision != "" { // a change of our own may have overtaken r
		var err error
		if r, err = s.records.get(s.life, t.name); err != nil || t.revision == r.Revision {
			return err == nil
		}
	}
	t.revision = r.Revision
	var next *run
	doc, err := s.documentOf(r)
	if err == nil && doc != nil {
		next, err = s.prepare(t.name, doc)
	}
	switch {
	case err != nil:
		t.log.Error("the stored configuration cannot be run; post it again", "error", err)
	case next == nil:
		t.log.Info("there is no configuration: waiting for one at /v1/admin/config")
	default:
		t.log.Info("running the configuration that was " + string(r.Origin))
	}
	s.switchTo(t, next)
	return true
}

// follow takes up the changes that other replicas make, for as long as the service lives.
func (s *Service) follow() {
	for seen := ""; s.cfg.Store.Shared() && backoff.Sleep(s.life, followEvery) == nil; {
		// The engines tell of a store that is down.
		if latest, err := s.records.latest(s.life); err == nil && latest != seen {
			if stored, err := s.records.list(s.life); err == nil && s.catchUp(stored) {
				seen = latest
			}
		}
	}
}
