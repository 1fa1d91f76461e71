package condition

import (
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
)

// An Index finds which of many matchers match an event. It is safe for concurrent use.
type Index struct{ matchers []Matcher }

// A Hit is a matcher that matched or, if Err is set, failed.
type Hit struct {
	// Rule is the matcher's position in the slice given to [NewIndex].
	Rule int
	Err  error
}

// NewIndex indexes matchers. A nil one matches everything.
func NewIndex(matchers []Matcher) *Index { return &Index{slices.Clone(matchers)} }

// Match appends the hits for e, in ascending order and once each.
func (x *Index) Match(dst []Hit, e *event.Event) []Hit {
	for rule, m := range x.matchers {
		if ok, err := try(m, e); ok || err != nil {
			dst = append(dst, Hit{rule, err})
		}
	}
	return dst
}

func try(m Matcher, e *event.Event) (ok bool, err error) {
	if m == nil {
		return true, nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("matcher panicked: %v", cause)
		}
	}()
	return m.Match(e)
}
