// Package shown prepares notifications and conditions for people to see.
package shown

import (
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/internal/veil"
	"github.com/tocsin/tocsin/sink"
)

// Notification returns preview, which is what the sink makes of given, with no
// variable's value in it. If the sink is no [sink.Previewer], the URL, arguments
// and headers also lose whatever has the name or shape of a secret.
func Notification(v *veil.Veil, to sink.Sink, given, preview sink.Notification) sink.Notification {
	n := preview
	previewer, previewed := to.(sink.Previewer)
	if !previewed && n.URL != "" {
		n.URL = redact.URL(n.URL)
	}
	// A sink may escape or cut a value, after which it would not be recognised.
	if body := v.Hide(string(given.Body)); previewed && body != string(given.Body) {
		given.Body = []byte(body)
		if again, err := previewer.Preview(given); err == nil {
			n = again
		}
	}
	hide := func(fields event.Fields) event.Fields {
		fields = slices.Clone(fields)
		for i, f := range fields {
			if !previewed {
				f.Value = redact.Header(f.Name, f.Value)
			}
			fields[i].Value = v.HideWords(f.Value)
		}
		return fields
	}
	n.Recipient, n.URL, n.OrderKey = v.HideWords(n.Recipient), v.HideWords(n.URL), v.HideWords(n.OrderKey)
	n.Args, n.Headers, n.Body = hide(n.Args), hide(n.Headers), []byte(v.HideWords(string(n.Body)))
	return n
}
