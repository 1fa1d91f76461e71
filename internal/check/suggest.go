package check

import (
	"fmt"
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Suggester is [Suggest] for names that users choose, of which there may be many.
// It helps with the first hundred mistakes only, since each costs a look at every name.
type Suggester struct{ asked int }

// Suggest returns a hint, or nothing.
func (s *Suggester) Suggest(typed string, known iter.Seq[string]) string {
	if s.asked++; s.asked > 100 {
		return ""
	}
	return Suggest(typed, known)
}

// Suggest returns `; did you mean "x"?` for the known name nearest to a mistyped
// one, or nothing if none is near.
func Suggest(typed string, known iter.Seq[string]) string {
	const longestName = 256
	if len(typed) > longestName {
		return ""
	}
	best, nearest := "", max(2, len(typed)/3)+1
	for name := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name))
		if distance < len(name) && (distance < nearest || distance == nearest && best != "" && name < best) {
			best, nearest = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
