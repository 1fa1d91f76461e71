package protocol

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// Limits on an XML body, and what its tree costs in memory.
const (
	maxXMLDepth    = 64
	maxXMLElements = 250_000

	xmlCostPerElement = 160
	xmlCostPerByte    = xmlCostPerElement / len("<a></a>")
)

// A node is an XML element. A nil *node stands for one that is absent.
type node struct {
	name     string
	attrs    []xml.Attr
	text     []byte
	children []*node
}

// translateXML returns the JSON form of an NGSI v1 request, so that one decoder
// reads both. If the data is decoded already, its declared encoding is ignored.
func translateXML(data []byte, decoded bool) ([]byte, error) {
	root, err := parseXML(data, decoded)
	if err != nil {
		return nil, err
	}
	w := jsonWriter{out: make([]byte, 0, len(data))}
	w.object(func() {
		w.texts(root, "updateAction", "subscriptionId", "originator")
		w.list("contextElements", root.child("contextElementList"), "contextElement", w.element)
		w.list("contextResponses", root.child("contextResponseList"), "contextElementResponse", func(n *node) {
			if e := n.child("contextElement"); e != nil {
				w.key("contextElement").object(func() { w.element(e) })
			}
			if status := n.child("statusCode"); status != nil {
				w.key("statusCode").object(func() { w.texts(status, "code") })
			}
		})
	})
	return w.out, nil
}

func parseXML(data []byte, decoded bool) (*node, error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		if decoded {
			return input, nil
		}
		d, err := decoderOf(charset)
		if err != nil {
			return nil, err
		}
		return d.Reader(input), nil
	}
	var document node
	open := []*node{&document}
	for count := 0; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		switch parent := open[len(open)-1]; t := token.(type) {
		case xml.StartElement:
			if count++; count > maxXMLElements {
				return nil, fmt.Errorf("the XML has more than %d elements", maxXMLElements)
			} else if len(open) > maxXMLDepth {
				return nil, fmt.Errorf("the XML is nested more than %d levels deep", maxXMLDepth)
			}
			n := &node{name: t.Name.Local, attrs: t.Attr}
			parent.children, open = append(parent.children, n), append(open, n)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.text = append(parent.text, t...)
		case xml.Directive:
			return nil, errors.New("XML with a DOCTYPE is refused")
		}
	}
	if len(document.children) != 1 || len(bytes.TrimSpace(document.text)) > 0 {
		return nil, errors.New("the body must be one XML element")
	}
	return document.children[0], nil
}

func (n *node) child(name string) *node {
	if n != nil {
		for _, c := range n.children {
			if c.name == name {
				return c
			}
		}
	}
	return nil
}

// A jsonWriter writes nodes as JSON.
type jsonWriter struct{ out []byte }

func (w *jsonWriter) comma() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.out = append(w.out, ',')
	}
}

func (w *jsonWriter) key(name string) *jsonWriter {
	w.comma()
	w.out = append(event.AppendQuoted(w.out, name), ':')
	return w
}

func (w *jsonWriter) text(text string) { w.out = event.AppendQuoted(w.out, text) }

func (w *jsonWriter) object(members func()) {
	w.out = append(w.out, '{')
	members()
	w.out = append(w.out, '}')
}

// texts writes the named children of n, without the space around their text.
func (w *jsonWriter) texts(n *node, names ...string) {
	for _, name := range names {
		if c := n.child(name); c != nil {
			w.key(name).text(strings.TrimSpace(string(c.text)))
		}
	}
}

// list writes an object for each child of parent that has the name item.
func (w *jsonWriter) list(key string, parent *node, item string, members func(*node)) {
	if parent == nil {
		return
	}
	w.key(key)
	w.out = append(w.out, '[')
	for _, c := range parent.children {
		if c.name == item {
			w.comma()
			w.object(func() { members(c) })
		}
	}
	w.out = append(w.out, ']')
}

func (w *jsonWriter) element(n *node) {
	if entity := n.child("entityId"); entity != nil {
		w.texts(entity, "id")
		for _, a := range entity.attrs {
			if name := a.Name.Local; name == "type" || name == "isPattern" {
				w.key(name).text(a.Value)
			}
		}
	}
	w.list("attributes", n.child("contextAttributeList"), "contextAttribute", func(a *node) {
		w.field(a, "contextValue")
		w.list("metadatas", a.child("metadata"), "contextMetadata", func(m *node) { w.field(m, "value") })
	})
}

func (w *jsonWriter) field(n *node, valueName string) {
	w.texts(n, "name", "type")
	if v := n.child(valueName); v != nil {
		w.key("value").value(v)
	}
}

// value writes text, or an object in which elements that share a name are an array.
func (w *jsonWriter) value(n *node) {
	if len(n.children) == 0 {
		w.text(string(n.text))
		return
	}
	byName := map[string][]*node{}
	for _, c := range n.children {
		byName[c.name] = append(byName[c.name], c)
	}
	w.object(func() {
		for _, c := range n.children {
			if same := byName[c.name]; len(same) == 1 {
				w.key(c.name).value(c)
			} else if same[0] == c {
				w.key(c.name).values(same)
			}
		}
	})
}

func (w *jsonWriter) values(nodes []*node) {
	w.out = append(w.out, '[')
	for _, n := range nodes {
		w.comma()
		w.value(n)
	}
	w.out = append(w.out, ']')
}
