package document

import (
	"errors"
	"io"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// WriteYAML writes n as YAML that [Parse] reads back to the same values.
func (n *Node) WriteYAML(w io.Writer) error {
	out, err := yaml.NewDumper(w, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		return err
	}
	return errors.Join(out.Dump(n.toYAML()), out.Close())
}

func (n *Node) toYAML() *yaml.Node {
	switch n.Kind {
	case Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case Bool, Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	case String:
		return textToYAML(n.Text)
	default:
		y := &yaml.Node{Kind: yaml.SequenceNode}
		if n.Kind == Map {
			y.Kind = yaml.MappingNode
		}
		for _, child := range n.Children {
			if n.Kind == Map {
				y.Content = append(y.Content, textToYAML(child.Key))
			}
			y.Content = append(y.Content, child.toYAML())
		}
		return y
	}
}

func textToYAML(text string) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if isBlock(text) {
		y.Style = yaml.LiteralStyle
	} else if plainKind(text) != String || text == "<<" || keyMistake(text) != "" || strings.ContainsAny(text, "\n\u0085\u2028\u2029") {
		y.Style = yaml.DoubleQuotedStyle
	}
	return y
}

// isBlock reports whether text is plain lines, as a program's are.
func isBlock(text string) bool {
	isOdd := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	lines, ends := strings.CutSuffix(text, "\n")
	return ends && lines != "" && lines == strings.TrimSpace(lines) && !strings.ContainsFunc(lines, isOdd)
}
