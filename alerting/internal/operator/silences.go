package operator

import (
	"context"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/silence"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/check"
)

// CheckScope says what is wrong with a silence's Rule or When, starting with "rule" or "when".
// Rules are the engine's; if they are not known, nil lets any name pass.
func CheckScope(s silence.Silence, rules []string, funcs ...condition.Functions) error {
	if s.Rule != "" && rules != nil && !slices.Contains(rules, s.Rule) {
		return check.Fieldf("rule", "no rule is named %q%s", s.Rule, check.Suggest(s.Rule, slices.Values(rules)))
	}
	if _, err := s.Compile(funcs...); err != nil {
		return &check.FieldError{Field: "when", Err: err}
	}
	return nil
}

// CurrentSilences is [silence.List] without the silences that have run out.
func CurrentSilences(ctx context.Context, db store.Store) ([]silence.Silence, error) {
	all, err := silence.List(ctx, db)
	return slices.DeleteFunc(all, func(s silence.Silence) bool { return !s.Until.After(time.Now()) }), err
}

// A MissingSilenceError is an ID that no silence has. Its text follows the name of a store.
type MissingSilenceError store.ID

func (e MissingSilenceError) Error() string {
	return "has no silence " + store.ID(e).String() + "; it may have run out"
}

// CheckSilences returns a [MissingSilenceError] unless db has all these silences, which [silence.End] would pass over.
func CheckSilences(ctx context.Context, db store.Store, ids ...store.ID) error {
	found, err := db.Get(ctx, layout.SilenceTable, ids)
	if i := slices.IndexFunc(found, func(data []byte) bool { return data == nil }); err == nil && i >= 0 {
		return MissingSilenceError(ids[i])
	}
	return err
}
