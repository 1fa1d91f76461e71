package fiware

import (
	"context"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/cepheushost"
)

// ReplaceFile implements [config.Service]. The file takes over as it would at a
// restart, in the way of a posted configuration. It waits for [Service.Run] to start.
func (s *Service) ReplaceFile(ctx context.Context, file *config.Node) error {
	select {
	case <-s.started:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.checkAddress(file); err != nil {
		return err
	}
	next, err := s.prepare(defaultTenant, file)
	if err != nil {
		return err
	}
	t := s.findOrAdd(defaultTenant)
	t.changing.Lock()
	defer t.changing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	before := s.file.Swap(file)
	last, err := s.settleFile(ctx)
	if err != nil {
		s.file.Store(before)
		return err
	}
	if last.Origin == inFile { // or else one was posted to a replica that already had this file
		t.revision = last.Revision
		s.switchTo(t, next)
	}
	return nil
}

// settleFile returns the default tenant's record, once that says whether the file wins.
func (s *Service) settleFile(ctx context.Context) (record, error) {
	if err := s.considerFile(ctx); err != nil {
		return record{}, err
	}
	return s.records.get(ctx, defaultTenant)
}

// checkAddress refuses a host that would move the listener.
func (s *Service) checkAddress(file *config.Node) error {
	before := s.file.Load()
	if s.cfg.NoListener || s.cfg.Address != "" || before == nil {
		return nil
	}
	was, _ := cepheushost.Address(before.Get("host").Value())
	if now, err := cepheushost.Address(file.Get("host").Value()); err == nil && now != was {
		return file.Need("host").Errorf("the listener cannot move from %s to %s while the job runs; put it back, or restart", was, now)
	}
	return nil
}
