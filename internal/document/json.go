package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
)

// readJSON fills root from the text, which holds one JSON value.
func (b *builder) readJSON(root *Node) (*Node, error) {
	var value json.RawMessage
	whole := json.NewDecoder(bytes.NewReader(b.text))
	if err := whole.Decode(&value); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, b.placeOf(int(syntax.Offset)-1).Errorf("this is not JSON: %w", err)
		}
		return nil, b.placeOf(len(b.text)).Errorf("the JSON ends too soon")
	}
	// Examples that people copy end in a brace too many, which can mean nothing else.
	if rest := bytes.TrimLeft(b.text[whole.InputOffset():], "} \t\r\n"); len(rest) > 0 {
		return nil, b.placeOf(len(b.text) - len(rest)).Errorf("text follows the end of the JSON")
	}
	r := jsonReader{b, json.NewDecoder(bytes.NewReader(b.text))}
	r.tokens.UseNumber()
	return root, r.read(root, 1)
}

type jsonReader struct {
	*builder
	tokens *json.Decoder
}

func (r jsonReader) next() (json.Token, Place, error) {
	rest := bytes.TrimLeft(r.text[r.tokens.InputOffset():], ",: \t\r\n")
	token, err := r.tokens.Token()
	return token, r.placeOf(len(r.text) - len(rest)), err
}

func (r jsonReader) read(n *Node, depth int) error {
	token, at, err := r.next()
	kind := Null
	switch token := token.(type) {
	case bool:
		kind, n.Text = Bool, strconv.FormatBool(token)
	case json.Number:
		kind, n.Text = Number, token.String()
	case string:
		kind, n.Text = String, token
	case json.Delim:
		if kind = List; token == '{' {
			kind = Map
		}
	}
	n.settle(kind, at)
	if kind != List && kind != Map {
		n.spelling = spelling{r.file, n.Text}
		return err
	}
	if depth > MaxDepth {
		return tooDeep(at)
	}
	for r.tokens.More() {
		child, err := r.startChild(n)
		if err != nil {
			return err
		}
		if err := r.read(child, depth+1); err != nil {
			return err
		}
		n.Children = append(n.Children, child)
	}
	if kind == Map {
		r.dropRepeats(n)
	}
	_, err = r.tokens.Token()
	return err
}

func (r jsonReader) startChild(parent *Node) (*Node, error) {
	if parent.Kind == List {
		return newChild(parent, strconv.Itoa(len(parent.Children))), nil
	}
	token, at, err := r.next()
	key, _ := token.(string)
	child := newChild(parent, key)
	child.keyLine, child.keyColumn = at.Line, at.Column
	return child, err
}
