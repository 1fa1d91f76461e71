// Package document reads YAML and JSON into a tree that remembers where each
// value was written, and decodes that tree into structs.
//
// Its errors give the place and the cause. They never quote a value, which may
// be a secret.
package document

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// A Kind is the type of a [Node].
type Kind uint8

// The kinds of node. A Number is spelled as JSON spells one: 007 and +49 are text.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "true or false", "a number", "text", "a list", "a mapping"}[k]
}

// A Node is a value in a document. Trees share nodes, so a node never changes
// once it is part of one.
type Node struct {
	Kind Kind
	// Key is the node's name in a Map, or its index in a List as the user counts.
	Key string
	// Text is a scalar as it was written, without quotes.
	Text string
	// Before is the node that [Node.Rewrite] made this String of, if it did.
	Before *Node
	// Children are in the order written.
	Children []*Node
	Place
}

// Get returns the child with the given key. It returns nil if there is none, if
// that is null, or if n is nil.
func (n *Node) Get(key string) *Node {
	if i := n.index(key); i >= 0 && n.Children[i].Kind != Null {
		return n.Children[i]
	}
	return nil
}

// Need is [Node.Get] for a key that should be there. In place of nil it returns
// a Null at which to report the lack.
func (n *Node) Need(key string) *Node {
	if i := n.index(key); i >= 0 {
		return n.Children[i]
	}
	if n.Kind != Map && n.Kind != Null {
		return &Node{Key: key, Place: n.Place}
	}
	absent := newChild(n, key)
	absent.settle(Null, n.Place)
	return absent
}

// Has reports whether n has the key, even with no value.
func (n *Node) Has(key string) bool { return n.index(key) >= 0 }

func (n *Node) index(key string) int {
	for i, child := range n.All() {
		if child.Key == key {
			return i
		}
	}
	return -1
}

// All returns n's children, or none if n is nil.
func (n *Node) All() []*Node {
	if n == nil {
		return nil
	}
	return n.Children
}

// ByKey returns what [Node.Get] would for each key, for a caller who has many to look up.
func (n *Node) ByKey() map[string]*Node {
	children := make(map[string]*Node, len(n.All()))
	for _, child := range n.All() {
		if child.Kind != Null {
			children[child.Key] = child
		}
	}
	return children
}

// Value returns n's Text, or nothing if n is nil or null.
func (n *Node) Value() string {
	if n == nil || n.Kind == Null {
		return ""
	}
	return n.Text
}

// Keys yields the keys of n's children.
func (n *Node) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, child := range n.All() {
			if !yield(child.Key) {
				return
			}
		}
	}
}

// As returns n under another key, still at its own place. It is nil if n is.
func (n *Node) As(key string) *Node {
	if n == nil {
		return nil
	}
	renamed := *n
	renamed.Key = key
	return &renamed
}

// Detach returns a copy of n for keeping, since n itself holds its whole document
// in memory. Mistakes are told at the same places, but not [Place.Within] a text.
func (n *Node) Detach() *Node {
	if n == nil {
		return nil
	}
	alone := *n
	alone.spelling, alone.parent, alone.name = spelling{}, nil, n.Path()
	alone.Before, alone.Children = n.Before.Detach(), slices.Clone(n.Children)
	for i, child := range n.Children {
		alone.Children[i] = child.Detach()
	}
	return &alone
}

// With returns n with the given children, each replacing any of the same key.
// Those that are nil are left out.
func (n *Node) With(children ...*Node) *Node {
	changed := *n
	changed.Children = append(make([]*Node, 0, len(n.Children)+len(children)), n.Children...)
	for _, child := range children {
		if child == nil {
			continue
		}
		if i := changed.index(child.Key); i >= 0 {
			changed.Children[i] = child
		} else {
			changed.Children = append(changed.Children, child)
		}
	}
	return &changed
}

// Rewrite returns n with each String replaced by what f makes of it.
// The parts that do not change are shared.
func (n *Node) Rewrite(f func(text *Node) string) *Node {
	result := n
	if n.Kind == String {
		if text := f(n); text != n.Text {
			result = n.As(n.Key)
			result.Text, result.Before = text, n
		}
	}
	for i, child := range n.Children {
		if rewritten := child.Rewrite(f); rewritten != child {
			if result == n {
				result = n.With()
			}
			result.Children[i] = rewritten
		}
	}
	return result
}

// AppendJSON appends n as JSON.
func (n *Node) AppendJSON(dst []byte) []byte {
	switch n.Kind {
	case Null:
		return append(dst, "null"...)
	case Bool:
		return append(dst, strings.ToLower(n.Text)...)
	case Number:
		return append(dst, n.Text...)
	case String:
		return event.AppendQuoted(dst, n.Text)
	default:
		brackets := "[]"
		if n.Kind == Map {
			brackets = "{}"
		}
		dst = append(dst, brackets[0])
		for i, child := range n.Children {
			if i > 0 {
				dst = append(dst, ',')
			}
			if n.Kind == Map {
				dst = append(event.AppendQuoted(dst, child.Key), ':')
			}
			dst = child.AppendJSON(dst)
		}
		return append(dst, brackets[1])
	}
}

// NewText returns a String whose mistakes are reported at p, or nil if text is empty.
func NewText(p Place, key, text string) *Node {
	if text == "" {
		return nil
	}
	return &Node{Kind: String, Key: key, Text: text, Place: p}
}

// NewInt returns a Number whose mistakes are reported at p.
func NewInt(p Place, key string, n int) *Node {
	return &Node{Kind: Number, Key: key, Text: strconv.Itoa(n), Place: p}
}

// NewBool returns a Bool whose mistakes are reported at p.
func NewBool(p Place, key string, b bool) *Node {
	return &Node{Kind: Bool, Key: key, Text: strconv.FormatBool(b), Place: p}
}

// NewMap returns a Map of the children that are not nil, whose mistakes are reported at p.
func NewMap(p Place, key string, children ...*Node) *Node {
	n := &Node{Kind: Map, Key: key, Place: p, Children: make([]*Node, 0, len(children))}
	for _, child := range children {
		if child != nil {
			n.Children = append(n.Children, child)
		}
	}
	return n
}

// NewList is [NewMap] for a List.
func NewList(p Place, key string, children ...*Node) *Node {
	n := NewMap(p, key, children...)
	n.Kind = List
	return n
}
