package recognize

import (
	"slices"

	"github.com/tocsin/tocsin/internal/cep/ast"
)

// The limits of a row pattern.
const (
	maxVariables = 64
	maxPlaces    = 1000 // variables and choices, with counted repeats written out
)

// A place is a variable where it stands in the pattern, or else a fork.
type place struct {
	variable int
	// next holds the places that may take the following row, the preferred first.
	next []int
	// final is set if a match may end here, and content if it would rather not go on.
	final, content bool
}

// The places that every automaton has, and the variable of those that take no row.
const (
	exit = iota
	entrance
	fork = -1
)

// An automaton is a row pattern as places and the ways between them.
type automaton struct {
	places    []place
	variables []string
}

func newAutomaton(tree *ast.RowPattern) (*automaton, error) {
	a := &automaton{places: []place{exit: {variable: fork}, entrance: {variable: fork}}}
	first := a.repeated(tree, exit)
	a.places[entrance].next = []int{first}
	switch {
	case len(a.places) > maxPlaces:
		return nil, ast.Errorf(tree, "with its repeats written out, this pattern has more than %d parts", maxPlaces)
	case len(a.variables) > maxVariables:
		return nil, ast.Errorf(tree, "this pattern has more than %d variables", maxVariables)
	}
	direct := slices.Clone(a.places)
	for i, p := range a.places {
		next := a.throughForks(nil, p.next, make([]bool, len(a.places)))
		at := slices.Index(next, exit)
		if at >= 0 {
			next = slices.Delete(next, at, at+1)
		}
		direct[i] = place{variable: p.variable, next: next, final: at >= 0, content: at == 0}
	}
	a.places = direct
	return a, nil
}

func (a *automaton) throughForks(found, next []int, seen []bool) []int {
	for _, i := range next {
		if seen[i] {
			continue
		}
		if seen[i] = true; i != exit && a.places[i].variable == fork {
			found = a.throughForks(found, a.places[i].next, seen)
		} else {
			found = append(found, i)
		}
	}
	return found
}

func (a *automaton) add(variable int, next ...int) int {
	a.places = append(a.places, place{variable: variable, next: next})
	return len(a.places) - 1
}

// repeated adds the places of a part that leads on to then, and returns the first.
func (a *automaton) repeated(part *ast.RowPattern, then int) int {
	either := func(more int) []int {
		if part.Reluctant {
			return []int{then, more}
		}
		return []int{more, then}
	}
	first := then
	if part.Max == ast.Unbounded {
		first = a.add(fork)
		next := either(a.once(part, first))
		a.places[first].next = next
	}
	for n := part.Min; n < part.Max && len(a.places) <= maxPlaces; n++ {
		first = a.add(fork, either(a.once(part, first))...)
	}
	for n := 0; n < part.Min && len(a.places) <= maxPlaces; n++ {
		first = a.once(part, first)
	}
	return first
}

func (a *automaton) once(part *ast.RowPattern, then int) int {
	if part.Variable != "" {
		if !slices.Contains(a.variables, part.Variable) && len(a.places) <= maxPlaces {
			a.variables = append(a.variables, part.Variable)
		}
		return a.add(slices.Index(a.variables, part.Variable), then)
	}
	if part.Choice != nil {
		firsts := make([]int, len(part.Choice))
		for i, choice := range part.Choice {
			firsts[i] = a.repeated(choice, then)
		}
		return a.add(fork, firsts...)
	}
	for _, item := range slices.Backward(part.Sequence) {
		then = a.repeated(item, then)
	}
	return then
}
