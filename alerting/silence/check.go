package silence

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/check"
)

// CheckTimes says whether s would ever be in force from now on.
func (s Silence) CheckTimes(now time.Time) error {
	if !s.Until.After(now) || !s.Until.After(s.From) {
		return errors.New("a silence must end in the future, and after it begins")
	}
	return nil
}

// CheckScope says what is wrong with Rule or When, starting with "rule" or "when".
// Rules are the engine's; if they are not known, nil lets any name pass.
func (s Silence) CheckScope(rules []string, funcs ...condition.Functions) error {
	if s.Rule != "" && rules != nil && !slices.Contains(rules, s.Rule) {
		return check.Fieldf("rule", "no rule is named %q%s", s.Rule, check.Suggest(s.Rule, slices.Values(rules)))
	}
	if _, err := s.Compile(funcs...); err != nil {
		return &check.FieldError{Field: "when", Err: err}
	}
	return nil
}

// Current is [List] without the silences that have run out.
func Current(ctx context.Context, db store.Store) ([]Silence, error) {
	all, err := List(ctx, db)
	return slices.DeleteFunc(all, func(s Silence) bool { return !s.Until.After(time.Now()) }), err
}

// A MissingError is an ID that no silence has. Its text follows the name of a store.
type MissingError store.ID

func (e MissingError) Error() string {
	return "has no silence " + store.ID(e).String() + "; it may have run out"
}

// CheckIDs returns a [MissingError] unless db has all these silences, which [End] would pass over.
func CheckIDs(ctx context.Context, db store.Store, ids ...store.ID) error {
	found, err := db.Get(ctx, store.SilenceTable, ids)
	if i := slices.IndexFunc(found, func(data []byte) bool { return data == nil }); err == nil && i >= 0 {
		return MissingError(ids[i])
	}
	return err
}
