package bam

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/redact"
)

const (
	xmlExtension = ".xml"
	textKey      = "#text"
)

// textElements hold only text, part of which an element within them would hide.
func textElements() []string { return []string{"inline", "queryExpressions", "name", "value"} }

// singleElements are those of which one at most is read in each parent.
func singleElements() []string {
	return append(textElements(), "configuration", "streamDefinitions", "streamManagerConfiguration",
		"metaData", "correlationData", "payloadData", "importedStreams", "exportedStreams", "from", "mapping", "to")
}

func parseXML(path string, data []byte) (*document.Node, error) {
	text, err := document.Text(path, data)
	if err != nil {
		return nil, err
	}
	r := xmlReader{decoder: xml.NewDecoder(bytes.NewReader(text))}
	// The text is UTF-8 by now, whatever its declaration says that it was.
	r.decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	file := document.NewMap(document.Place{Origin: path}, "")
	if err := r.readContent(file, 0); err != nil {
		return nil, err
	}
	if len(file.Children) == 0 {
		return nil, file.Errorf("is empty")
	}
	return file, errors.Join(r.mistakes...)
}

type xmlReader struct {
	decoder *xml.Decoder
	// mistakes are those that do not stop the reading.
	mistakes []error
}

func (r *xmlReader) place(origin string) document.Place {
	line, column := r.decoder.InputPos()
	return document.Place{Origin: origin, Line: int32(line), Column: int32(column)} //nolint:gosec // the file's size is limited
}

// readContent gives n its elements, each a mapping of attributes and content, and its text.
func (r *xmlReader) readContent(n *document.Node, depth int) error {
	if depth > document.MaxDepth {
		return n.Errorf("is nested more than %d levels deep", document.MaxDepth)
	}
	var text strings.Builder
	seen := map[string]document.Place{}
	for {
		at := r.place(n.Origin)
		token, err := r.decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return r.place(n.Origin).Errorf("%s", syntaxAdvice(err))
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			child := r.element(at, token)
			n.Children = append(n.Children, child)
			if err := r.readContent(child, depth+1); err != nil {
				return err
			}
			r.checkChild(n, child, seen)
		case xml.EndElement:
			n.Children = appendText(n.Children, n.Place, textKey, text.String())
			return nil
		}
	}
}

func (r *xmlReader) element(at document.Place, start xml.StartElement) *document.Node {
	n, seen := document.NewMap(at, start.Name.Local), map[string]document.Place{}
	for _, a := range start.Attr {
		if a.Name.Space != "xmlns" {
			r.once(seen, "the attribute "+a.Name.Local, at)
			n.Children = appendText(n.Children, at, a.Name.Local, a.Value)
		}
	}
	return n
}

// checkChild reports an element that would hide another, or some text.
func (r *xmlReader) checkChild(parent, child *document.Node, seen map[string]document.Place) {
	switch {
	case slices.Contains(textElements(), parent.Key):
		r.mistakes = append(r.mistakes, child.Errorf("<%s> holds only text; write this < as &lt; or put the text in <![CDATA[ ]]>", parent.Key))
	case slices.Contains(singleElements(), child.Key):
		r.once(seen, "<"+child.Key+">", child.Place)
	case child.Key == "property" && propertyName(child) != "":
		r.once(seen, "the property "+propertyName(child), child.Place)
	}
}

func (r *xmlReader) once(seen map[string]document.Place, what string, at document.Place) {
	if first, ok := seen[what]; ok {
		r.mistakes = append(r.mistakes, at.Errorf("%s is repeated; it is first set on line %d", what, first.Line))
		return
	}
	seen[what] = at
}

var tagName = regexp.MustCompile(`[\pL\pN_.-]+`)

// syntaxAdvice words the decoder's error, and quotes no text, which may be a password.
func syntaxAdvice(err error) string {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	if !ok {
		return err.Error()
	}
	cause := tagName.ReplaceAllStringFunc(syntax.Msg, redact.Key)
	switch {
	case strings.HasPrefix(cause, "invalid character entity"):
		cause = "this & starts no entity that XML knows; write a plain & as &amp;"
	case strings.HasPrefix(cause, "expected element name after <"):
		cause += "; write a plain < as &lt;"
	case strings.HasPrefix(cause, "unquoted or missing attribute value"):
		cause += `; put it between straight quotes (")`
	}
	return "XML syntax error: " + cause
}

func appendText(nodes []*document.Node, at document.Place, key, text string) []*document.Node {
	if n := document.NewText(at, key, strings.TrimSpace(text)); n != nil {
		return append(nodes, n)
	}
	return nodes
}

func elements(n *document.Node, name string) (found []*document.Node) {
	for _, child := range n.All() {
		if child.Key == name {
			found = append(found, child)
		}
	}
	return found
}

// propertyName reads <property name="NAME">, or Hadoop's form with <name> and <value>.
func propertyName(p *document.Node) string {
	return cmp.Or(p.Get("name").Value(), p.Get("name").Get(textKey).Value())
}

// property returns the value of n's <property> of that name.
func property(n *document.Node, name string) *document.Node {
	for _, p := range elements(n, "property") {
		if propertyName(p) == name {
			return cmp.Or(p.Get("value").Get(textKey), p.Get(textKey))
		}
	}
	return nil
}
