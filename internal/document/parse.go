package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/tocsin/tocsin/internal/textfile"
)

// Limits on a document. One that is past either is refused.
const (
	MaxSize  = 128 << 20 // bytes
	MaxDepth = 100       // levels of lists and mappings
)

// ReadFile is [Parse] for the file at path.
func ReadFile(path string) (*Node, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// ReadBytes is [os.ReadFile] for a file of at most [MaxSize].
func ReadBytes(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil {
		data.Grow(int(min(info.Size(), MaxSize)) + bytes.MinRead)
	}
	if _, err := data.ReadFrom(io.LimitReader(f, MaxSize+1)); err != nil {
		return nil, err
	}
	return data.Bytes(), checkSize(path, data.Bytes())
}

func checkSize(origin string, data []byte) error {
	if len(data) > MaxSize {
		return Place{Origin: origin}.Errorf("is larger than the limit of %d MiB", MaxSize>>20)
	}
	return nil
}

// Parse reads one YAML or JSON document, whose mistakes it attributes to origin.
// An empty one is Null. After a mistake that leaves the rest readable, such as a
// repeated key, it returns the tree as well as the error.
func Parse(origin string, data []byte) (*Node, error) {
	text, err := Text(origin, data)
	if err != nil {
		return nil, err
	}
	if countEntries(text) > maxEntries {
		return nil, Place{Origin: origin}.Errorf("has more lines, commas and brackets than the limit of %d; split it", maxEntries)
	}
	b := newBuilder(origin, text)
	b.file = &file{text: text}
	// JSON is nearly YAML, but for the way it escapes characters beyond U+FFFF.
	if json.Valid(text) {
		return b.finish(b.readJSON(&Node{}))
	}
	return b.finish(b.readYAML())
}

// Text returns a file's content as UTF-8, or says where it is not text.
func Text(origin string, data []byte) ([]byte, error) {
	if err := checkSize(origin, data); err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, Place{Origin: origin}.Errorf("is not text: %w", err)
	}
	if offset := firstNonText(text); offset >= 0 {
		return nil, newBuilder(origin, text).placeOf(offset).Errorf("this is not UTF-8 text; save the file as UTF-8")
	}
	return text, nil
}

func firstNonText(text []byte) int {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 || r < ' ' && r != '\t' && r != '\n' && r != '\r' {
			return i
		}
		i += size
	}
	return -1
}

// A builder holds what the YAML and JSON readers share.
type builder struct {
	origin string
	text   []byte
	// file is nil for the text of a variable.
	file *file
	// mistakes are those that do not stop the reading.
	mistakes []error

	// The last offset that was turned into a line and a column.
	offset       int
	line, column int32
}

func newBuilder(origin string, text []byte) *builder {
	return &builder{origin: origin, text: text, line: 1, column: 1}
}

func (b *builder) finish(root *Node, err error) (*Node, error) {
	if err != nil {
		return nil, err
	}
	return root, errors.Join(b.mistakes...)
}

// placeOf must be called with offsets that do not decrease.
func (b *builder) placeOf(offset int) Place {
	for ; b.offset < min(offset, len(b.text)); b.offset++ {
		if c := b.text[b.offset]; c == '\n' {
			b.line, b.column = b.line+1, 1
		} else if utf8.RuneStart(c) {
			b.column++
		}
	}
	return Place{Origin: b.origin, Line: b.line, Column: b.column}
}

// newChild returns an empty node that knows its path.
func newChild(parent *Node, key string) *Node {
	return &Node{Key: key, Place: Place{parent: parent, name: key}}
}

// settle gives n its kind and position. A collection is where its key is.
func (n *Node) settle(kind Kind, at Place) {
	n.Kind, n.Origin, n.Line, n.Column = kind, at.Origin, at.Line, at.Column
	if kind == List || kind == Map || kind == Null {
		n.Place = n.AtKey()
	}
}

// dropRepeats keeps the first child of each key, and reports the others.
func (b *builder) dropRepeats(n *Node) {
	first := make(map[string]*Node)
	kept := n.Children[:0]
	for _, child := range n.Children {
		if earlier, ok := first[child.Key]; ok {
			b.mistakes = append(b.mistakes, child.AtKey().Errorf("is repeated; it is first set on line %d", earlier.AtKey().Line))
			continue
		}
		first[child.Key] = child
		kept = append(kept, child)
	}
	n.Children = kept
}

func tooDeep(at Place) error {
	return &Error{
		Origin: at.Origin, Line: int(at.Line), Column: int(at.Column),
		Err: fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth),
	}
}
