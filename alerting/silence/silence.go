// Package silence adds and ends silences while engines run.
//
// They are kept in the store, so they survive a restart and reach every replica
// within a second or so. For silences that are part of a configuration, see
// alerting.Config.
package silence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
)

// Max is how many silences a store holds. Each is tried on every event that matches a rule.
const Max = 1000

// ErrFull says that a store has [Max] silences.
var ErrFull = fmt.Errorf("there are already %d silences, which is the limit", Max)

// A Silence is an [expiry.Silence] in a form that can be stored.
type Silence struct {
	ID store.ID `json:"-"`
	// Rule names a rule, and When is a condition. Either may be empty, for all.
	Rule    string    `json:"rule,omitempty"`
	When    string    `json:"when,omitempty"`
	From    time.Time `json:"from,omitzero"`
	Until   time.Time `json:"until"`
	Comment string    `json:"comment,omitempty"`
}

// CheckTimes says whether s would ever be in force from now on.
func (s Silence) CheckTimes(now time.Time) error {
	if !s.Until.After(now) || !s.Until.After(s.From) {
		return errors.New("a silence must end in the future, and after it begins")
	}
	return nil
}

// Compile makes s ready to use.
func (s Silence) Compile(funcs ...condition.Functions) (expiry.Silence, error) {
	when, err := condition.Compile(s.When, funcs...)
	return expiry.Silence{Rule: s.Rule, When: when, From: s.From, Until: s.Until}, err
}

type record struct {
	Version int `json:"version"`
	Silence
}

const version = 1

// Add checks and stores a silence, and returns its ID. The functions are those
// that the engines have in their Config.
func Add(ctx context.Context, db store.Store, s Silence, funcs ...condition.Functions) (store.ID, error) {
	now := time.Now()
	if err := s.CheckTimes(now); err != nil {
		return store.ID{}, err
	}
	if _, err := s.Compile(funcs...); err != nil {
		return store.ID{}, err
	}
	if all, err := List(ctx, db); err != nil {
		return store.ID{}, err
	} else if len(all) >= Max {
		return store.ID{}, ErrFull
	}
	data, err := json.Marshal(record{version, s})
	if err != nil {
		return store.ID{}, err
	}
	var b store.Batch
	id := layout.NewSequence().Next(now)
	b.Put(layout.SilenceTable, id, data)
	return id, db.Commit(ctx, &b)
}

// End removes silences. One that is not there is no error.
func End(ctx context.Context, db store.Store, ids ...store.ID) error {
	var b store.Batch
	for _, id := range ids {
		b.Delete(layout.SilenceTable, id)
	}
	return db.Commit(ctx, &b)
}

// List returns the stored silences, oldest first. Engines remove those that have run out.
func List(ctx context.Context, db store.Store) (all []Silence, err error) {
	for after := (store.ID{}); ; after = all[len(all)-1].ID {
		records, err := db.Scan(ctx, layout.SilenceTable, after, Max)
		if err != nil || len(records) == 0 {
			return all, err
		}
		for _, r := range records {
			var stored record
			if err := json.Unmarshal(r.Data, &stored); err != nil || stored.Version != version {
				return nil, fmt.Errorf("silence %s is damaged, or of a later version", r.ID)
			}
			stored.ID = r.ID
			all = append(all, stored.Silence)
		}
	}
}
