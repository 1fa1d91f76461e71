// Package textfile is the one place where the bytes of a file become text.
//
// A byte order mark says that a file is UTF-8 or UTF-16, and is dropped. Anything
// else passes unchanged, for the parser to refuse at its line if it is not UTF-8.
package textfile

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text of r.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

// Decode returns the text of data.
func Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(decoder(), data)
	return text, err
}

// Read returns the text of the file at path.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }
