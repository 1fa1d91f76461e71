package predicate

// A Clause is a condition, or a part of one, and what it made of an event.
type Clause struct {
	// Text is the source, shortened if it is long.
	Text string `json:"text"`
	// Operator is "and", "or" or "not" if the clause is made of Clauses.
	Operator string `json:"operator,omitempty"`
	Result   bool   `json:"result"`
	// Skipped says that there is no result, as the clause calls a host's function
	// and an earlier one has already decided.
	Skipped bool `json:"skipped,omitempty"`
	// Error says why the clause failed.
	Error string `json:"error,omitempty"`
	// Saw lists the fields that the clause read, and the operands that it computed.
	Saw []Reading `json:"saw,omitempty"`
	// Hints are sentences about what may be a mistake: a path that is nearly
	// right, or types that do not compare.
	Hints   []string `json:"hints,omitempty"`
	Clauses []Clause `json:"clauses,omitempty"`
}

// A Reading is the value of a path or an expression.
type Reading struct {
	Text string `json:"text"`
	// Value is JSON, cut short with "…" if it is long, or the word "missing".
	Value string `json:"value"`
}
