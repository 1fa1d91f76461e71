package dead

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/check"
)

// Reasons lists the values that [Filter.Reason] can have.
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

// CheckTarget says what is wrong with an [Options.To], given the names of the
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

// A MissingError lists IDs that no letter has. Its text follows the name of a store.
type MissingError []string

func (e MissingError) Error() string {
	return "has no dead letter " + strings.Join(e, ", ") + "; a replay that fails again gets a new ID"
}

// CheckIDs returns a [MissingError] unless s has all these letters, which a [Filter] would pass over.
func CheckIDs(ctx context.Context, s store.Store, ids []store.ID) error {
	var missing MissingError
	for _, id := range ids { // one at a time, as each may be large
		found, err := s.Get(ctx, store.DeadTable, []store.ID{id})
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
