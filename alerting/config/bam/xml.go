package bam

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/tocsin/tocsin/internal/document"
)

const (
	xmlExtension = ".xml"
	textKey      = "#text"
)

func parseXML(path string, data []byte) (*document.Node, error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = charset.NewReaderLabel
	file := document.NewMap(document.Place{Origin: path}, "")
	if err := readContent(decoder, file, 0); err != nil {
		return nil, err
	}
	return file, nil
}

// readContent gives n its elements, each a mapping of attributes and content, and its text.
func readContent(decoder *xml.Decoder, n *document.Node, depth int) error {
	if depth > document.MaxDepth {
		return n.Errorf("is nested more than %d levels deep", document.MaxDepth)
	}
	var text strings.Builder
	for {
		line, column := decoder.InputPos()
		at := document.Place{Origin: n.Origin, Line: int32(line), Column: int32(column)} //nolint:gosec // the file's size is limited
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return at.Errorf("%w", err)
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			child := document.NewMap(at, token.Name.Local)
			for _, a := range token.Attr {
				child.Children = appendText(child.Children, at, a.Name.Local, a.Value)
			}
			n.Children = append(n.Children, child)
			if err := readContent(decoder, child, depth+1); err != nil {
				return err
			}
		case xml.EndElement:
			n.Children = appendText(n.Children, n.Place, textKey, text.String())
			return nil
		}
	}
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

// property returns the text of <property name="NAME">, or of Hadoop's form with <name> and <value>.
func property(n *document.Node, name string) (value *document.Node) {
	for _, p := range elements(n, "property") {
		if p.Get("name").Value() == name {
			value = p.Get(textKey)
		} else if p.Get("name").Get(textKey).Value() == name {
			value = p.Get("value").Get(textKey)
		}
	}
	return value
}
