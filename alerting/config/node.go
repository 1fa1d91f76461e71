package config

import "github.com/tocsin/tocsin/internal/document"

// A Node is a value in a file: a scalar with its Text, or a list or mapping with
// its Children, each under a Key. It remembers the Place where it was written, and
// never changes. A [Format] reads one with [Decode], or with these methods:
//
//	Get(key) *Node              the child, or nil
//	All() []*Node               the children; none for nil
//	Value() string              the text; empty for nil
//	Errorf(format, ...) error   an [*Error] at the node's line
//
// It makes native ones with [Parse], and moves the user's own into them, so that
// later mistakes are still reported where the user wrote them:
//
//	As(key) *Node               the node under another key
//	With(children...) *Node     the node with these children added or replaced
type Node = document.Node

// A Variable is an environment variable whose Name is <PREFIX>.<path>. It sets the
// key at that Path to its Value.
type Variable = document.Variable

// Parse reads one YAML or JSON document, whose mistakes it attributes to origin.
// After one that leaves the rest readable it returns the tree as well.
func Parse(origin string, data []byte) (*Node, error) { return document.Parse(origin, data) }

// Decode fills dst from n by its yaml tags, as the native format is read, and
// returns an [*Error] for each mistake, joined. An unknown key is one. A field of
// type *[Node] takes the value as it stands.
func Decode[T any](n *Node, dst *T) error { return document.Decode(n, dst) }
