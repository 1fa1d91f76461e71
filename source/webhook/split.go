package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
	"unsafe"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
)

const (
	maxEvents = 50_000 // in one request

	spaces        = " \t\r\n"
	byteOrderMark = "\uFEFF"
)

var (
	errEmpty   = errors.New("the body is empty; send a JSON object, an array of them, or JSON lines")
	errTooMany = fmt.Errorf("the body holds more than %d events", maxEvents)
)

// split appends the events in body, which must never change again. One mistake
// refuses them all, with an error that says where it is and quotes no event.
func split(dst []source.Message, body []byte) ([]source.Message, error) {
	body = bytes.TrimPrefix(body, []byte(byteOrderMark))
	if !utf8.Valid(body) {
		return nil, fmt.Errorf("%s: the text is not UTF-8", place(body, validPrefix(body)))
	}
	value, err := parse(body)
	switch {
	case err != nil && isLines(body):
		return splitLines(dst, body)
	case err != nil && len(trim(body)) == 0:
		return nil, errEmpty
	case err != nil:
		return nil, inElement(body, locate(err, body, 0))
	case value.Kind() == event.Array:
		return splitArray(dst, value)
	default:
		return add(dst, value, trim(body))
	}
}

func splitArray(dst []source.Message, array event.Value) ([]source.Message, error) {
	var n int
	for element := range array.Elements() {
		n++
		var err error
		if dst, err = add(dst, element, element.AppendJSON(nil)); err != nil {
			return nil, fmt.Errorf("element %d: %w", n, err)
		}
	}
	return dst, nil
}

// isLines reports whether the first line that is not blank is a whole value.
func isLines(body []byte) bool {
	first, _, more := bytes.Cut(trim(body), []byte("\n"))
	_, err := parse(first)
	return more && err == nil
}

func splitLines(dst []source.Message, body []byte) ([]source.Message, error) {
	var n, end int
	for line := range bytes.Lines(body) {
		n, end = n+1, end+len(line)
		// Files that were joined together may each have brought a byte order mark.
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		start := end - len(line)
		if line = bytes.TrimRight(line, spaces); len(line) == 0 {
			continue
		}
		value, err := parse(line)
		if err != nil {
			return nil, locate(err, body, start)
		}
		// A copy, so that an event that is kept for long does not pin the others.
		if dst, err = add(dst, value, bytes.Clone(trim(line))); err != nil {
			return nil, fmt.Errorf("line %d: %w", n, err)
		}
	}
	return dst, nil
}

func add(dst []source.Message, value event.Value, data []byte) ([]source.Message, error) {
	switch {
	case value.Kind() != event.Object:
		return nil, fmt.Errorf("an event must be a JSON object (found: %s)", value.Kind())
	case len(dst) == maxEvents:
		return nil, errTooMany
	}
	return append(dst, source.Message{Data: data}), nil
}

func parse(data []byte) (event.Value, error) {
	return event.OfJSON(unsafe.String(unsafe.SliceData(data), len(data))) //nolint:gosec // a body never changes
}

func trim(text []byte) []byte { return bytes.Trim(text, spaces) }

// locate words an error from parsing the part of body that begins at start.
func locate(err error, body []byte, start int) error {
	if syntax, ok := errors.AsType[*event.SyntaxError](err); ok {
		return fmt.Errorf("%s: invalid JSON: %s", place(body, start+syntax.Offset), syntax.Cause)
	}
	return err
}

// inElement adds to err which element of an array is the first that is broken, if one is.
func inElement(body []byte, err error) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	if first, _ := decoder.Token(); first != json.Delim('[') {
		return err
	}
	var element json.RawMessage
	for n := 1; n <= maxEvents && decoder.More(); n++ {
		if decoder.Decode(&element) != nil {
			return fmt.Errorf("element %d, %w", n, err)
		}
	}
	return err
}

func place(body []byte, offset int) string {
	before := body[:min(offset, len(body))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
}

// validPrefix returns how many bytes at the start of text are UTF-8.
func validPrefix(text []byte) (n int) {
	for {
		c, size := utf8.DecodeRune(text[n:])
		if c == utf8.RuneError && size <= 1 {
			return n
		}
		n += size
	}
}
