package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/redact"
)

// optional matches the way to say that a setting may be empty.
var optional = regexp.MustCompile(`^(\$\{[\w.]+:-\})+$`)

// isGuard reports whether a listener's setting keeps strangers out.
func isGuard(n *document.Node) bool {
	switch n.Key {
	case "username", "secrets", "tls":
		return true
	case "path": // a variable there is likely a token, and with no path any will do
		return n.Before != nil
	default:
		return redact.IsSecretName(n.Key)
	}
}

// checkGuards reports the guards among a listener's settings that are written and yet empty.
func (b *builder) checkGuards(settings *document.Node) {
	for _, n := range settings.All() {
		if isGuard(n) {
			b.checkGuard(n)
		}
	}
}

func (b *builder) checkGuard(n *document.Node) {
	switch {
	case len(n.Children) > 0:
		for _, child := range n.Children {
			b.checkGuard(child)
		}
	case isWaived(n):
		b.warn(n.Errorf("is empty, so it protects nothing").Error())
	case strings.TrimSpace(n.Value()) != "":
	case n.Before != nil:
		b.report(n.Errorf("its variable is empty, which would turn this protection off; set it, or write ${NAME:-} if it is optional"))
	default:
		b.report(n.Errorf("is empty, which would turn this protection off; give it a value, or leave it out"))
	}
}

func isWaived(n *document.Node) bool {
	return n.Kind == document.String && n.Text == "" && optional.MatchString(asWritten(n))
}

// withoutWaived leaves out the settings and items that are optional and empty.
func withoutWaived(n *document.Node) *document.Node {
	if len(n.Children) == 0 {
		return n
	}
	kept := n.With()
	kept.Children = slices.DeleteFunc(kept.Children, isWaived)
	for i, child := range kept.Children {
		if isGuard(child) {
			kept.Children[i] = withoutWaived(child)
		}
	}
	return kept
}
