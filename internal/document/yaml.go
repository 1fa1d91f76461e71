package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Aliases may make a document this much larger than its text, and no more.
const (
	expansionFactor  = 32
	expansionFloor   = 16 << 20
	expansionCeiling = 512 << 20
	nodeWeight       = 16
)

func (b *builder) readYAML() (*Node, error) {
	r := yamlReader{
		builder: b,
		anchors: map[*yaml.Node]anchor{},
		limit:   min(expansionFloor+expansionFactor*int64(len(b.text)), expansionCeiling),
	}
	root := &Node{Place: Place{Origin: b.origin}}
	for documents := yaml.NewDecoder(bytes.NewReader(b.text)); ; {
		var doc yaml.Node
		if err := documents.Decode(&doc); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, r.syntaxError(err)
		}
		for _, top := range doc.Content {
			if top.Kind == yaml.ScalarNode && top.Value == "" {
				continue
			}
			if root.Kind != Null {
				return nil, r.at(top.Line, top.Column).Errorf("a second document starts here; put it in a file of its own")
			}
			if err := r.read(root, top, 1); err != nil {
				return nil, err
			}
		}
	}
}

type yamlReader struct {
	*builder
	anchors map[*yaml.Node]anchor
	// weight and deepest measure the document so far, as if aliases were copies.
	weight, limit int64
	deepest       int
}

// An anchor is a finished node that aliases share, with what each of them costs.
type anchor struct {
	node   *Node
	weight int64
	height int
}

func (r *yamlReader) at(line, column int) Place {
	return Place{Origin: r.origin, Line: int32(line), Column: int32(column)} //nolint:gosec // MaxSize bounds both
}

func (r *yamlReader) read(n *Node, y *yaml.Node, depth int) error {
	if y.Anchor == "" {
		return r.fill(n, y, depth)
	}
	weight, deepest := r.weight, r.deepest
	r.deepest = depth - 1
	err := r.fill(n, y, depth)
	r.anchors[y] = anchor{node: n, weight: r.weight - weight, height: r.deepest - (depth - 1)}
	r.deepest = max(r.deepest, deepest)
	return err
}

func (r *yamlReader) fill(n *Node, y *yaml.Node, depth int) error {
	at := r.at(y.Line, y.Column)
	r.weight += int64(nodeWeight + len(n.Key) + len(y.Value))
	switch y.Kind {
	case yaml.AliasNode:
		return r.alias(n, y, depth)
	case yaml.SequenceNode:
		n.settle(List, at)
	case yaml.MappingNode:
		n.settle(Map, at)
	default:
		n.Text = y.Value
		n.settle(scalarKind(y), at)
		n.spelling = spelling{r.file, n.Text}
	}
	if y.Tag == "!" || y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!") {
		r.mistakes = append(r.mistakes, n.Errorf(tagAdvice))
	}
	// A lone "key: value" whose space is a no-break one would pass for text.
	if y.Style == 0 && n.keyLine > 0 && at.Line > n.keyLine && strings.Contains(n.Text, ":"+noBreakSpace) {
		r.mistakes = append(r.mistakes, n.Errorf(noBreakAdvice))
	}
	if y.Style == 0 && hasTypographicQuotes(n.Text) {
		r.mistakes = append(r.mistakes, n.Errorf(quoteAdvice))
	}
	if y.Style == 0 && n.Kind == String && strings.HasPrefix(y.LineComment, "#{{") {
		r.mistakes = append(r.mistakes, n.Errorf(`YAML reads " #" as the start of a comment; put the value in quotes`))
	}
	if n.Kind != List && n.Kind != Map {
		return nil
	}
	if r.deepest = max(r.deepest, depth); depth > MaxDepth {
		return tooDeep(at)
	}
	// Letting go as we read keeps two whole trees from being in memory at once.
	defer func() { y.Content = nil }()
	if n.Kind == Map {
		return r.mapping(n, y, depth)
	}
	n.Children = make([]*Node, len(y.Content))
	for i, item := range y.Content {
		n.Children[i] = newChild(n, strconv.Itoa(i))
		if err := r.read(n.Children[i], item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (r *yamlReader) alias(n *Node, y *yaml.Node, depth int) error {
	at := r.at(y.Line, y.Column)
	target, ok := r.anchors[y.Alias]
	if !ok {
		return at.Errorf("this alias refers to a key, or to a value that contains it")
	}
	if r.weight += target.weight; r.weight > r.limit {
		return at.Errorf("aliases expand the document past its limit of %d MiB", r.limit>>20)
	}
	if r.deepest = max(r.deepest, depth-1+target.height); r.deepest > MaxDepth {
		return tooDeep(at)
	}
	n.Text, n.Children = target.node.Text, target.node.Children
	n.settle(target.node.Kind, at)
	return nil
}

func (r *yamlReader) mapping(n *Node, y *yaml.Node, depth int) error {
	pairs := y.Content
	n.Children = make([]*Node, 0, len(pairs)/2)
	var merge *Node
	for i := 0; i+1 < len(pairs); i += 2 {
		key := pairs[i]
		at := r.at(key.Line, key.Column)
		if key.Kind != yaml.ScalarNode {
			return at.Errorf(`a key must be plain text; put a value that starts with "{" in quotes`)
		}
		if advice := keyMistake(key.Value); key.Style == 0 && advice != "" {
			return at.Errorf("%s", advice)
		}
		if y.Style&yaml.FlowStyle != 0 && isRunOn(key, pairs[i+1]) {
			return at.Errorf(colonAdvice) // with no path, as the key holds the value
		}
		child := newChild(n, key.Value)
		child.keyLine, child.keyColumn = at.Line, at.Column
		if err := r.read(child, pairs[i+1], depth+1); err != nil {
			return err
		}
		switch {
		case key.Value != "<<" || key.Style != 0:
			n.Children = append(n.Children, child)
		case merge != nil:
			r.mistakes = append(r.mistakes, child.AtKey().Errorf("is repeated; merge several mappings with <<: [*first, *second]"))
		default:
			merge = child
		}
	}
	r.dropRepeats(n)
	if merge != nil && merge.Kind == List {
		r.merge(n, merge.Children)
	} else if merge != nil {
		r.merge(n, []*Node{merge})
	}
	return nil
}

// merge puts the keys that n lacks before its own. Of several sources the first wins.
func (r *yamlReader) merge(n *Node, sources []*Node) {
	has := make(map[string]bool)
	for key := range n.Keys() {
		has[key] = true
	}
	var inherited []*Node
	for _, source := range sources {
		if source.Kind != Map {
			r.mistakes = append(r.mistakes, source.Errorf("only a mapping can be merged, not %v", source.Kind))
			continue
		}
		for _, child := range source.Children {
			if !has[child.Key] {
				has[child.Key] = true
				inherited = append(inherited, child)
			}
		}
	}
	n.Children = append(inherited, n.Children...)
}

func scalarKind(y *yaml.Node) Kind {
	if y.Style == 0 || y.Style&yaml.TaggedStyle != 0 && y.Tag != "!!str" {
		return plainKind(y.Value)
	}
	return String
}

// plainKind returns the kind of a scalar written without quotes.
func plainKind(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	}
	if c := text[0]; (c == '-' || '0' <= c && c <= '9') && json.Valid([]byte(text)) {
		return Number
	}
	return String
}
