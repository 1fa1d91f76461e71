package bam

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// token matches a comment, a string, a number, a word or an operator of Siddhi, with the space before it.
var token = regexp.MustCompile(`(?s)\s*(?:(?:--|//)[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|\d+[eE][-+]\w+|[\pL\pM\p{Nd}_]+|->|[=!<>]=|.)`)

// addPlan renames a plan's streams, as its names are its own while statements share theirs.
func (t *tenant) addPlan(plan *document.Node) {
	name, names := t.need(plan, "name"), map[string]string{}
	bind := func(n *document.Node, aliasKey string) *stream {
		s := t.find(n, "name")
		if s == nil {
			return new(stream)
		}
		alias, id := n.Get(aliasKey).Value(), t.identifier(n.Place, s.id)
		if alias == "" {
			alias = n.Get("name").Value()
		}
		if earlier, ok := names[alias]; ok && earlier != id {
			t.report(n.Errorf("%q already stands for another stream; insert into a second name", alias))
		}
		names[alias] = id
		return s
	}
	for _, n := range elements(plan.Get("importedStreams"), "stream") {
		bind(n, "as").imported = true
	}
	for _, n := range elements(plan.Get("exportedStreams"), "stream") {
		bind(n, "valueOf").exported = true
	}
	written := plan.Get("queryExpressions").Get(textKey)
	if written == nil {
		t.report(plan.Errorf("has no <queryExpressions>"))
		return
	}
	queries := splitQueries(written.Text)
	for _, query := range queries {
		for i := range query {
			if inner := word(query, i); names[inner] == "" && follows(query, i, "into", "stream") {
				names[inner] = t.identifier(written.Place, name+"/"+inner)
			}
		}
	}
	for i, query := range queries {
		for _, err := range check.Split(checkMeaning(query)) {
			t.report(written.Errorf("query %d: %w", i+1, err))
		}
		t.statements = append(t.statements, document.NewMap(written.Place, "",
			literal(plan.Place, "name", t.identifier(plan.Place, fmt.Sprintf("%s#%d", name, i+1))),
			document.NewText(plan.Place, "language", "siddhi"), literal(written.Place, "text", rename(withFractions(query), names)),
		))
	}
}

// splitQueries returns the tokens of each query, without comments.
func splitQueries(text string) [][]string {
	queries := [][]string{nil}
	for _, spaced := range token.FindAllString(text, -1) {
		switch bare, last := strings.TrimSpace(spaced), len(queries)-1; {
		case bare == ";":
			queries = append(queries, nil)
		case !strings.HasPrefix(bare, "--") && !strings.HasPrefix(bare, "//") && !strings.HasPrefix(bare, "/*"):
			queries[last] = append(queries[last], spaced)
		case queries[last] != nil:
			queries[last][len(queries[last])-1] += " "
		}
	}
	return slices.DeleteFunc(queries, func(query []string) bool { return query == nil })
}

// rename changes a name only where a stream's can stand, since a field may have the same.
func rename(query []string, names map[string]string) string {
	var text strings.Builder
	for i, spaced := range query {
		id, known := names[word(query, i)]
		if known && (follows(query, i, "from", "join", "into", "stream", "every", "->", "=") || word(query, i+1) == ".") {
			spaced = strings.Replace(spaced, word(query, i), id, 1)
		}
		text.WriteString(spaced)
	}
	return strings.TrimSpace(text.String())
}

func word(query []string, i int) string {
	if i < 0 || i >= len(query) {
		return ""
	}
	return strings.TrimSpace(query[i])
}

func follows(query []string, i int, leads ...string) bool {
	return slices.Contains(leads, strings.ToLower(word(query, i-1)))
}
