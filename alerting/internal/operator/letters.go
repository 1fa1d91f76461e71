// Package operator checks what people ask of dead letters and silences, and words the
// answers, for the command line and the admin page alike.
package operator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/check"
)

// Reasons lists the values that [dead.Filter.Reason] can have.
func Reasons() []string {
	return []string{
		string(store.Refused), string(store.Exhausted), string(store.Expired), string(store.Unreadable),
		string(store.RuleFailed), string(store.Orphaned), string(store.Superseded),
	}
}

// CheckReason says what is wrong with a reason that someone typed.
func CheckReason(text string) error {
	if slices.Contains(Reasons(), text) {
		return nil
	}
	return fmt.Errorf("must be one of %s%s", strings.Join(Reasons(), ", "), check.Suggest(text, slices.Values(Reasons())))
}

// PicksAll reports whether f has no condition.
func PicksAll(f dead.Filter) bool {
	return len(f.IDs) == 0 && f.Rule == "" && f.Destination == "" && f.Reason == "" && f.OlderThan == 0 && f.NewerThan == 0
}

// CheckTarget says what is wrong with an [dead.Options.To], given the names of the
// engine's named rules and the identities of its actions.
func CheckTarget(to string, targets []string) error {
	if to == "" || slices.Contains(targets, to) {
		return nil
	}
	hint := check.Suggest(to, slices.Values(targets))
	if hint == "" {
		const mostNamed = 20
		hint = "; the choices include " + strings.Join(targets[:min(mostNamed, len(targets))], ", ")
	}
	return fmt.Errorf("no rule or action is named %q%s", to, hint)
}

// A MissingLettersError lists IDs that no letter has. Its text follows the name of a store.
type MissingLettersError []string

func (e MissingLettersError) Error() string {
	return "has no dead letter " + strings.Join(e, ", ") + "; a replay that fails again gets a new ID"
}

// CheckLetters returns a [MissingLettersError] unless s has all these letters, which a [dead.Filter] would pass over.
func CheckLetters(ctx context.Context, s store.Store, ids []store.ID) error {
	var missing MissingLettersError
	for _, id := range ids { // one at a time, as each may be large
		found, err := s.Get(ctx, layout.DeadTable, []store.ID{id})
		if err != nil {
			return err
		}
		if found[0] == nil {
			missing = append(missing, id.String())
		}
	}
	if missing != nil {
		return missing
	}
	return nil
}
