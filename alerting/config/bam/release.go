package bam

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// BAM's plans were written for Siddhi 2, and ours is the language of the later releases.

// withFractions returns a query whose divisions keep their fraction, as Siddhi 2's did.
func withFractions(query []string) []string {
	query = slices.Clone(query)
	for i := range query {
		if word(query, i) == "/" {
			query[i] = " * 1.0 /"
		}
	}
	return query
}

// checkMeaning refuses what Siddhi 2 read otherwise than people do. Which of the two
// the plan is to go on meaning, only its author can say.
func checkMeaning(query []string) error {
	return errors.Join(checkGrouping(query), checkJoin(query))
}

// checkGrouping looks for an operator that Siddhi 2 applied before one to its left.
func checkGrouping(query []string) error {
	overtakes := map[string][]string{"or": {"and", "not"}, "and": {"not"}, "-": {"-"}, "/": {"/"}, "%": {"*", "/", "%"}}
	open := [][]string{nil} // for each bracket, the operators whose right side has not ended
	for i := range query {
		op, pending := strings.ToLower(word(query, i)), &open[len(open)-1]
		switch level := levelOf(op); {
		case op == "(" || op == "[":
			open = append(open, nil)
		case op == ")" || op == "]":
			open = open[:max(1, len(open)-1)]
		case level < 0, op == "not" && isEnclosed(query[i+1:]), op == "-" && i > 0 && expectsOperand(word(query, i-1)):
		default:
			if j := slices.IndexFunc(*pending, func(left string) bool { return slices.Contains(overtakes[op], left) }); j >= 0 {
				return fmt.Errorf("BAM applied this query's %q before the %q to its left, and Tocsin would not; add parentheses", op, (*pending)[j])
			}
			*pending = append(slices.DeleteFunc(*pending, func(left string) bool { return levelOf(left) >= level }), op)
		}
	}
	return nil
}

// levelOf returns how tightly a word binds: 0 if it ends an expression, and -1 if it is an operand.
func levelOf(word string) int {
	return slices.IndexFunc([][]string{
		{",", "from", "on", "within", "select", "as", "by", "having", "output", "insert", "into", "for"},
		{"or"},
		{"and"},
		{"not"},
		{"==", "!=", "<", "<=", ">", ">=", "contains"},
		{"+", "-"},
		{"*", "/", "%"},
	}, func(words []string) bool { return slices.Contains(words, word) })
}

// isEnclosed reports whether words start with parentheses that no comparison or sum goes on from.
func isEnclosed(words []string) bool {
	for i, depth := 0, 0; word(words, 0) == "(" && i < len(words); i++ {
		if depth += map[string]int{"(": 1, ")": -1}[word(words, i)]; depth == 0 {
			return levelOf(strings.ToLower(word(words, i+1))) < levelOf("==")
		}
	}
	return false
}

func expectsOperand(before string) bool {
	return before == "(" || before == "[" || levelOf(strings.ToLower(before)) >= 0
}

// checkJoin looks for a side with no window, of which Siddhi 2 kept every event.
func checkJoin(query []string) error {
	words := make([]string, len(query))
	for i := range query {
		words[i] = strings.ToLower(word(query, i))
	}
	at := slices.Index(words, "join")
	if at < 0 {
		return nil
	}
	right := words[at:]
	if end := slices.IndexFunc(right, func(w string) bool { return w == "on" || w == "select" || w == "insert" }); end >= 0 {
		right = right[:end]
	}
	for _, side := range [][]string{words[:at], right} {
		if !strings.Contains(strings.Join(side, ""), "#window.") && !slices.Contains(side, "unidirectional") {
			return errors.New("BAM kept every event of a joined stream that has no window, and Tocsin would keep none; give it a window, or call it unidirectional")
		}
	}
	return nil
}
