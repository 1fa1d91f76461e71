package redundancy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/source"
)

// progress is the sources' positions. Those of the side that worked last win, even
// if they are behind: going on from them repeats events, and so ends on the latest.
type progress struct {
	// Term counts the turns of work, and Saves the changes to Positions.
	Term      uint64            `json:"term"`
	Saves     uint64            `json:"saves"`
	Positions map[string][]byte `json:"positions"` // replaced, never changed
}

// A report is what a side tells its peer, and what it stores.
type report struct {
	Version int  `json:"version"`
	Working bool `json:"working"`
	progress
}

const (
	version   = 1
	valueName = "redundancy"
	maxReport = 16 << 20
)

var errUnreadable = errors.New("the pair's report is damaged, or of a later version")

func (r *report) decode(from io.Reader) error {
	if err := json.NewDecoder(io.LimitReader(from, maxReport)).Decode(r); err != nil || r.Version != version {
		return errUnreadable
	}
	return nil
}

func (s *Side) report() report {
	s.mu.Lock()
	defer s.mu.Unlock()
	return report{version, s.working, s.progress}
}

// hear takes in the peer's report.
func (s *Side) hear(ctx context.Context, theirs report) {
	s.mu.Lock()
	ours := s.progress
	s.peerWorks = theirs.Working
	switch {
	case !s.working && cmp.Or(cmp.Compare(theirs.Term, ours.Term), cmp.Compare(theirs.Saves, ours.Saves)) > 0:
		s.progress = theirs.progress
	case s.working && s.cfg.PrimaryURL != "" && theirs.Term >= ours.Term:
		s.progress.Term = theirs.Term + 1 // both have worked, and the secondary stops last
	}
	changed := s.progress.Term != ours.Term || s.progress.Saves != ours.Saves
	s.mu.Unlock()
	if !changed {
		return
	}
	if err := s.save(ctx); err != nil {
		s.log.Warn("cannot store the peer's positions", "error", err)
	}
}

func (s *Side) save(ctx context.Context) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	data, err := json.Marshal(s.report())
	if err != nil {
		return err
	}
	return s.cfg.Store.Commit(ctx, &store.Batch{Values: []store.Value{{Name: valueName, Data: data}}})
}

func (s *Side) load(ctx context.Context) error {
	data, err := s.cfg.Store.Value(ctx, valueName)
	var stored report
	if err == nil && data != nil {
		err = stored.decode(bytes.NewReader(data))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress, s.loaded = stored.progress, err == nil
	return err
}

func (s *Side) isLoaded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.loaded
}

// Position implements alerting.Duty. The engine's own position serves until the
// pair has one, and is kept up, so that redundancy can be switched on and off.
func (s *Side) Position(name string, own source.Position) source.Position {
	return position{s, name, own}
}

type position struct {
	side *Side
	name string
	own  source.Position
}

func (p position) Load(ctx context.Context) ([]byte, error) {
	if data, ok := p.side.report().Positions[p.name]; ok {
		return bytes.Clone(data), nil
	}
	data, err := p.own.Load(ctx)
	if data != nil {
		p.set(data) // so that the peer hears of it before it has moved
	}
	return data, err
}

func (p position) Save(ctx context.Context, data []byte) error {
	p.set(data)
	return errors.Join(p.side.save(ctx), p.own.Save(ctx, data))
}

func (p position) set(data []byte) {
	s := p.side
	s.mu.Lock()
	defer s.mu.Unlock()
	positions := map[string][]byte{}
	maps.Copy(positions, s.progress.Positions)
	positions[p.name] = bytes.Clone(data)
	s.progress.Positions, s.progress.Saves = positions, s.progress.Saves+1
}
