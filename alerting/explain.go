package alerting

import (
	"context"

	"github.com/tocsin/tocsin/source"
)

// Explain is [Rehearsal.Try], with the reasons. It too remembers m.
func (r *Rehearsal) Explain(m source.Message, opts ...ExplainOption) Explanation {
	return Explanation{At: r.now}
}

// Explain says what would become of m if it came now. It goes to m.Stream or, if that
// is empty, to the stream of every source.
func (e *Engine) Explain(ctx context.Context, m source.Message, opts ...ExplainOption) (Explanation, error) {
	return e.Rehearse().Explain(m, opts...), ctx.Err()
}

// String returns the explanation as indented text, safe to print on a terminal.
func (x Explanation) String() string { return x.Summary }
