package protocol

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// maxEchoDepth is how many levels of a value are echoed as elements. The rest is JSON text.
const maxEchoDepth = 16

// An xmlWriter writes a reply. Only names that are known to be safe become tags.
type xmlWriter struct{ out strings.Builder }

func xmlReply(op operation, whole status, elements []element) string {
	var w xmlWriter
	w.out.WriteString(xml.Header)
	w.within(op.name+"Response", func() {
		if whole != (status{}) {
			w.status(strings.Split(op.statusAt, "."), whole)
		}
		if elements == nil {
			return
		}
		w.within("contextResponseList", func() {
			for i := range elements {
				w.within("contextElementResponse", func() {
					w.within("contextElement", func() { w.element(&elements[i]) })
					w.status([]string{"statusCode"}, elements[i].status())
				})
			}
		})
	})
	return w.out.String()
}

func (w *xmlWriter) within(tag string, content func()) {
	w.out.WriteString("<" + tag + ">")
	content()
	w.out.WriteString("</" + tag + ">")
}

func (w *xmlWriter) text(text string) { _ = xml.EscapeText(&w.out, []byte(text)) } // a Builder cannot fail

func (w *xmlWriter) leaf(tag, text string) { w.within(tag, func() { w.text(text) }) }

func (w *xmlWriter) status(at []string, s status) {
	if len(at) > 0 {
		w.within(at[0], func() { w.status(at[1:], s) })
		return
	}
	w.leaf("code", s.code)
	w.leaf("reasonPhrase", s.reason)
	w.leaf("details", s.details)
}

func (w *xmlWriter) element(e *element) {
	w.out.WriteString(`<entityId type="`)
	w.text(e.typ)
	fmt.Fprintf(&w.out, `" isPattern="%t">`, e.pattern)
	w.leaf("id", e.id)
	w.out.WriteString("</entityId>")
	w.within("contextAttributeList", func() {
		for rest := e.fields; len(rest) > 0; {
			attribute := rest[0]
			var metadata []field
			metadata, rest = cutMetadata(rest[1:])
			w.within("contextAttribute", func() { w.attribute(attribute, metadata) })
		}
	})
}

func (w *xmlWriter) attribute(a field, metadata []field) {
	w.field(a.attribute, a, "contextValue")
	if len(metadata) > 0 {
		w.within("metadata", func() {
			for _, m := range metadata {
				w.within("contextMetadata", func() { w.field(m.metadata, m, "value") })
			}
		})
	}
}

func (w *xmlWriter) field(name string, f field, valueTag string) {
	w.leaf("name", name)
	w.leaf("type", f.typ)
	if !f.value.IsNull() {
		w.value(valueTag, f.value, maxEchoDepth)
	}
}

// value undoes [jsonWriter.value]. What XML has no form for is written as JSON text.
func (w *xmlWriter) value(tag string, v event.Value, depth int) {
	if depth == 0 || !hasTagsForKeys(v) {
		w.leaf(tag, v.Text())
		return
	}
	w.within(tag, func() {
		for key, child := range v.Members() {
			if child.Kind() != event.Array {
				w.value(key, child, depth-1)
			}
			for item := range child.Elements() {
				w.value(key, item, depth-1)
			}
		}
	})
}

// hasTagsForKeys reports whether v is an object whose keys are plain XML names.
// Each item of an array repeats its key, which must not dwarf the items.
func hasTagsForKeys(v event.Value) bool {
	const letters = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for key, child := range v.Members() {
		if key == "" || child.Kind() == event.Array && len(key)*child.Len() > 8*len(child.Text()) ||
			strings.IndexByte(letters, key[0]) < 0 || strings.Trim(key, letters+"0123456789-.") != "" {
			return false
		}
	}
	return v.Kind() == event.Object
}
