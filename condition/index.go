package condition

import (
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/internal/expr/index"
	"github.com/tocsin/tocsin/internal/predicate"
)

// An Index finds which of many matchers match an event, at a cost that follows
// the [Condition] values that match rather than how many there are. Any other
// kind of matcher is asked about every event. It is safe for concurrent use.
type Index struct {
	matchers []Matcher
	trees    *index.Index
}

// A Hit is a matcher that matched or, if Err is set, failed or panicked.
type Hit struct {
	// Rule is the matcher's position in the slice given to [NewIndex].
	Rule int
	Err  error
}

// NewIndex indexes matchers. A nil one matches everything.
func NewIndex(matchers []Matcher) *Index {
	everything := predicate.Of(MustCompile("")).Tree
	trees := make([]*expr.Node, len(matchers))
	for rule, m := range matchers {
		if c, ok := m.(*Condition); ok && c != nil {
			trees[rule] = predicate.Of(c).Tree
		} else if ok || m == nil {
			trees[rule] = everything
		}
	}
	return &Index{matchers: slices.Clone(matchers), trees: index.New(trees)}
}

// Match appends the hits for e, in ascending order and once each.
func (x *Index) Match(dst []Hit, e *event.Event) []Hit {
	x.trees.Search(e, func(c index.Candidate) {
		if c.Proven {
			dst = append(dst, Hit{Rule: c.Rule})
		} else if matched, err := try(x.matchers[c.Rule], e); matched || err != nil {
			dst = append(dst, Hit{Rule: c.Rule, Err: err})
		}
	})
	return dst
}

func try(m Matcher, e *event.Event) (matched bool, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("matcher panicked: %v", cause)
		}
	}()
	return m.Match(e)
}
