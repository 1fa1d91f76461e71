package config

import (
	"strings"

	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/textfile"
)

// withHome puts the home directory in place of the ~ that starts a driver's path, or a *_file at any depth.
func (b *builder) withHome(settings *document.Node) *document.Node {
	return b.withHomeAt(settings, settings.Get("path"))
}

func (b *builder) withHomeAt(n, path *document.Node) *document.Node {
	if strings.HasPrefix(n.Value(), "~") && (n == path || strings.HasSuffix(n.Key, "_file")) {
		expanded, err := textfile.ExpandHome(n.Text)
		b.report(n.Locate(err))
		n = n.As(n.Key)
		n.Text = expanded
	}
	for _, child := range n.Children {
		if changed := b.withHomeAt(child, path); changed != child {
			n = n.With(changed)
		}
	}
	return n
}
