package document

import (
	"errors"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
)

// Locate turns each mistake that err joins into an [*Error]. A [check.FieldError]
// goes to the setting that it names beneath n, or the nearest one above that was
// written. Any other goes to n itself.
func (n *Node) Locate(err error) error {
	mistakes, f := check.Split(err), finder{}
	for i, mistake := range mistakes {
		if field, ok := errors.AsType[*check.FieldError](mistake); ok {
			nearest, below := f.find(n, field.Field)
			mistakes[i] = nearest.errorAt(below, field.Err)
		} else if _, ok := errors.AsType[*Error](mistake); !ok {
			mistakes[i] = n.errorAt("", mistake)
		}
	}
	return errors.Join(mistakes...)
}

// Find follows the path of a [check.FieldError] as far as it leads, and returns the rest.
func (n *Node) Find(path string) (nearest *Node, rest string) { return finder{}.find(n, path) }

// A finder indexes the mappings that it passes, as a wide one may have a mistake under every key.
type finder map[*Node]map[string]*Node

func (f finder) find(n *Node, path string) (nearest *Node, rest string) {
	for path != "" {
		child, after := f.step(n, path)
		if child == nil {
			break
		}
		n, path = child, strings.TrimPrefix(after, ".")
	}
	return n, path
}

func (f finder) step(n *Node, path string) (child *Node, rest string) {
	inner, bracketed := strings.CutPrefix(path, "[")
	if n.Kind == List {
		digits, after, _ := strings.Cut(inner, "]")
		if i, err := strconv.Atoi(digits); err == nil && i >= 0 && i < len(n.Children) {
			return n.Children[i], after
		}
		return nil, ""
	}
	// A key may hold dots and brackets, so the longest that fits is the one meant.
	children := f.childrenOf(n)
	for end := len(inner); end >= 0; end-- {
		rest, ok := inner[end:], true
		if bracketed {
			rest, ok = strings.CutPrefix(rest, "]")
		}
		if ok && (rest == "" || rest[0] == '.' || rest[0] == '[') && children[inner[:end]] != nil {
			return children[inner[:end]], rest
		}
	}
	return nil, ""
}

func (f finder) childrenOf(n *Node) map[string]*Node {
	if f[n] == nil {
		f[n] = make(map[string]*Node, len(n.Children))
		for _, child := range n.Children {
			f[n][child.Key] = child
		}
	}
	return f[n]
}
