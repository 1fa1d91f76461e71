package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A generator expands the rules of a grammar at random.
type generator struct {
	*rand.Rand
}

var placeholder = regexp.MustCompile(`<[a-z]+>`)

func (g generator) pick(choices []string) string { return choices[g.IntN(len(choices))] }

// expand replaces each <symbol> in text. Now and then it uses a value of the wrong type.
func (g generator) expand(text string, depth int) string {
	// Lambdas may not reuse a name that is in scope.
	text = strings.ReplaceAll(text, "§", fmt.Sprint("v", depth))
	return placeholder.ReplaceAllStringFunc(text, func(found string) string {
		symbol := strings.Trim(found, "<>")
		rule := grammar[symbol]
		switch {
		case rule.leaves != nil && rule.branches != nil && g.IntN(25) == 0:
			return g.pick(strays)
		case rule.branches == nil, rule.leaves != nil && (depth <= 0 || g.IntN(4) == 0):
			return g.expand(g.pick(rule.leaves), depth-1)
		default:
			return g.expand(g.pick(rule.branches), depth-1)
		}
	})
}

func (g generator) mapping() string {
	if g.IntN(2) == 0 {
		return g.expand(g.pick([]string{"root.r = <any>", "root = <any>", "<any>"}), 2+g.IntN(3))
	}
	lines := []string{"let x = <scalar>"}
	for range 1 + g.IntN(4) {
		lines = append(lines, "<statement>")
	}
	return g.expand(strings.Join(lines, "\n")+"\n", 3+g.IntN(2))
}

func (g generator) interpolation() string {
	return g.expand(g.pick([]string{"${! <any> }", "a ${!<string>}-${! <number> } $ b", "${{! kept }}${! <bool> }"}), 3)
}

func (g generator) event() string {
	return g.expand(`{"s":<text>,"t":<text>,"n":<digits>,"m":<digits>,"f":-2.5,"b":<truth>,"z":null,"a.b":<digits>,`+
		`"ts":<time>,"words":[<text>,<text>,<text>],"counts":[<digits>,<digits>,<digits>,0.5],`+
		`"o":{"k":<text>,"in":{"n":<digits>,"list":[1,[2]]}},"items":[{"id":<digits>,"on":<truth>},{"id":<digits>,"on":true}]}`, 1)
}
