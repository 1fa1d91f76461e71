package document

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// A Variable is an environment variable named <PREFIX>.<path>, which sets the
// key at that path.
type Variable struct {
	Name string
	// Path is the keys and list indexes after the prefix.
	Path []string
	// Value is text, or JSON after "json:".
	Value string
}

// Variables picks those with the prefix from environ, which is as [os.Environ]
// gives it. They come in the order to apply them: indexes ascending, and a whole
// before its parts.
func Variables(prefix string, environ []string) []Variable {
	prefix = strings.TrimSuffix(prefix, ".") + "."
	var vars []Variable
	for _, entry := range environ {
		name, value := SplitVariable(entry)
		path, ok := strings.CutPrefix(name, prefix)
		if !ok {
			continue
		}
		v := Variable{Name: name, Path: strings.Split(path, "."), Value: value}
		vars = append(vars, v)
	}
	slices.SortStableFunc(vars, func(a, b Variable) int {
		return slices.CompareFunc(a.Path, b.Path, func(a, b string) int {
			return cmp.Or(cmp.Compare(listIndex(a), listIndex(b)), cmp.Compare(a, b))
		})
	})
	return vars
}

// SplitVariable splits an entry of [os.Environ]. It drops the line end that a value
// keeps if it came from a file, such as a secret's or one of variables saved with CRLF.
func SplitVariable(entry string) (name, value string) {
	name, value, _ = strings.Cut(entry, "=")
	return name, strings.TrimRight(value, "\r\n")
}

// listIndex returns -1 for a key that is not an index.
func listIndex(key string) int {
	if i, err := strconv.Atoi(key); err == nil && i >= 0 {
		return i
	}
	return -1
}

// Overlay returns root, which may be nil, with each variable's value in place of
// what was at its path. An index past the end of a list adds an item, and leaves
// no gap. A variable with a mistake is reported and left out.
func Overlay(root *Node, vars []Variable) (*Node, error) {
	var errs []error
	for _, v := range vars {
		if len(v.Path) > MaxDepth || slices.Contains(v.Path, "") {
			errs = append(errs, v.place().Errorf("the name must be 1 to %d keys after the prefix, with one dot before each", MaxDepth))
			continue
		}
		changed, err := v.set(root, &Node{}, v.Path)
		root = cmp.Or(changed, root)
		errs = append(errs, err)
	}
	return cmp.Or(root, &Node{}), errors.Join(errs...)
}

func (v Variable) place() Place { return Place{Origin: v.Name} }

// set returns old with v's value at path. Where it needs a new node it fills blank.
func (v Variable) set(old, blank *Node, path []string) (*Node, error) {
	if len(path) == 0 {
		return v.read(blank)
	}
	key, index := path[0], listIndex(path[0])
	if old == nil || old.Kind == Null {
		kind := Map
		if index >= 0 {
			kind = List
		}
		blank.settle(kind, v.place())
		old = blank
	}
	switch {
	case old.Kind == List && index >= 0:
		key = strconv.Itoa(index)
	case old.Kind == List:
		return nil, v.place().Errorf("%s is a list, so %q must be an index such as 0", old.Path(), key)
	case old.Kind != Map:
		return nil, v.place().Errorf("%s is %v, so it has no key %q", cmp.Or(old.Path(), "the document"), old.Kind, key)
	}
	child, err := v.set(old.Get(key), newChild(old, key), path[1:])
	if child == nil {
		return nil, err
	}
	return old.With(child), err
}

func (v Variable) read(n *Node) (*Node, error) {
	const marker = "json:"
	text, isJSON := strings.CutPrefix(strings.TrimLeft(v.Value, " \t\r\n"), marker)
	if !isJSON {
		n.Text = v.Value
		n.settle(String, v.place())
		return n, nil
	}
	b := newBuilder(v.Name, []byte(text))
	b.column += int32(len(marker))
	return b.finish(b.readJSON(n))
}
