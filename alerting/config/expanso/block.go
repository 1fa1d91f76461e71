package expanso

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// keys lists, with spaces between them, all the keys that a block may have.
type keys struct {
	used string
	// harmless keys change nothing about what is delivered.
	harmless string
	// refused keys pass only while they are empty or switched off, as they are in
	// a file that spells out every default.
	refused string
}

// block checks the keys of n, and reports whether it is a mapping.
func (t *translator) block(n *document.Node, k keys) bool {
	if n == nil || n.Kind == document.Null {
		return false
	}
	if n.Kind != document.Map {
		t.report(n.Errorf("must be a mapping, not %v", n.Kind))
		return false
	}
	allowed, refused := strings.Fields(k.used+" "+k.harmless), strings.Fields(k.refused)
	for _, child := range n.Children {
		switch {
		case slices.Contains(allowed, child.Key):
		case !slices.Contains(refused, child.Key):
			t.report(child.Unknown("key", allowed))
		case !isIdle(child):
			t.refuse(child, "")
		}
	}
	return true
}

func (t *translator) refuse(setting *document.Node, advice string) {
	if advice != "" {
		advice = "; " + advice
	}
	t.report(setting.AtKey().Errorf("is not supported%s", advice))
}

// isIdle reports whether a setting asks for nothing.
func isIdle(n *document.Node) bool {
	switch {
	case n == nil, n.Kind == document.Null:
		return true
	case n.Kind == document.List:
		return len(n.Children) == 0
	case n.Kind != document.Map:
		return slices.Contains([]string{"", "0", "false"}, strings.ToLower(n.Text))
	case n.Has("enabled"):
		return isIdle(n.Get("enabled"))
	case n.Key == "init_values": // a key counts, whatever its value
		return len(n.Children) == 0
	default:
		return !slices.ContainsFunc(n.Children, func(child *document.Node) bool { return !isIdle(child) })
	}
}

// component returns the settings of the one component that n holds, under its
// name. It returns nil after a mistake, which it reports at n if there is no
// better place. Beside lists the keys that may stand next to the component.
func (t *translator) component(n *document.Node, what, beside string, supported ...string) (settings *document.Node) {
	others := strings.Fields(beside)
	named := slices.DeleteFunc(slices.Clone(n.Children), func(c *document.Node) bool { return slices.Contains(others, c.Key) })
	if n.Kind != document.Map || len(named) == 0 {
		t.report(n.Errorf("must hold one %s, such as %s, with its settings beneath", what, supported[0]))
		return nil
	}
	for _, child := range named {
		switch known := slices.Concat(supported, others); {
		case !slices.Contains(supported, child.Key):
			hint := check.Suggest(child.Key, slices.Values(known))
			if hint == "" {
				hint = "; Tocsin has " + strings.Join(supported, ", ")
			}
			t.report(child.AtKey().Errorf("the %s %q is not supported%s", what, child.Key, hint))
		case settings != nil:
			t.report(child.AtKey().Errorf("is a second %s where there is already %s", what, settings.Key))
		default:
			settings = child
		}
	}
	return settings
}

// require returns nil for a setting that is absent or empty, and reports it.
func (t *translator) require(setting *document.Node) *document.Node {
	if setting.Value() == "" && len(setting.Children) == 0 {
		t.report(setting.Errorf("is required"))
		return nil
	}
	return setting
}

// list returns the items of a setting that must be a list, if it is there.
func (t *translator) list(setting *document.Node) []*document.Node {
	if setting != nil && setting.Kind != document.List {
		t.report(setting.Errorf(`must be a list, with "- " before each item, not %v`, setting.Kind))
		return nil
	}
	return setting.All()
}

// decode reads a setting that steers the translation, with its variables filled in.
func decode[T any](t *translator, setting *document.Node, fallback T) T {
	if setting == nil {
		return fallback
	}
	expanded, err := t.Expand(setting)
	if t.report(err); err == nil {
		t.report(document.Decode(expanded, &fallback))
	}
	return fallback
}

// carry returns a setting under its native key, or nil if it is absent or "".
func carry(setting *document.Node, key string) *document.Node {
	if setting.Value() == "" && len(setting.All()) == 0 {
		return nil
	}
	return setting.As(key)
}

// unlessBare returns nil for a mapping or list with nothing in it.
func unlessBare(n *document.Node) *document.Node {
	if len(n.Children) == 0 {
		return nil
	}
	return n
}

// unmade stands for what could not be translated, at the place of that mistake,
// so that its lack is not reported a second time.
func unmade(written *document.Node, key string) *document.Node {
	for _, child := range written.Children {
		if written.Kind == document.Map && child.Key != "label" && child.Key != "processors" {
			return &document.Node{Key: key, Place: child.AtKey()}
		}
	}
	return &document.Node{Key: key, Place: written.Place}
}
