package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// How an array is laid out.
const (
	arrayStart = "[\n"
	arrayNext  = ",\n"
	arrayEnd   = "\n]\n"
)

func join(before string, lines [][]byte, between, after string) []byte {
	parts, separator := append(make([][]byte, 0, 2*len(lines)+1), []byte(before)), []byte(between)
	for _, line := range lines {
		parts = append(parts, line, separator)
	}
	parts[len(parts)-1] = []byte(after)
	return slices.Concat(parts...)
}

// A stream is an output that stays open and cannot be rewritten.
type stream struct {
	w     io.Writer
	disk  *os.File  // w, if it is a regular file
	owned io.Closer // w, if the sink opened it
	array bool
	// before is what the next write starts with.
	before string
}

func newStream(w io.Writer, array bool) *stream {
	s := &stream{w: w, disk: regularFile(w), array: array}
	if array {
		s.before = arrayStart
	}
	return s
}

// regularFile returns w if it is one, as standard output is when redirected.
func regularFile(w io.Writer) *os.File {
	if f, ok := w.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return f
		}
	}
	return nil
}

func (s *stream) write(lines [][]byte) error {
	between, after := "\n", "\n"
	if s.array {
		between, after = arrayNext, ""
	}
	text := join(s.before, lines, between, after)
	n, err := s.w.Write(text)
	switch {
	case n == 0:
	case s.array || text[n-1] != '\n': // a torn line must not spoil the next
		s.before = between
	default:
		s.before = ""
	}
	if err == nil && s.disk != nil {
		return s.disk.Sync()
	}
	return err
}

func (s *stream) close() (err error) {
	if s.before == arrayNext {
		_, err = io.WriteString(s.w, arrayEnd)
	}
	if s.owned != nil {
		err = errors.Join(err, s.owned.Close())
	}
	return err
}

// addToFile opens the file for each batch. That is cheap beside the sync, and
// means that nothing is written to a file that was rotated away or removed.
func addToFile(path string, lines [][]byte, array bool) (err error) {
	flags, add := os.O_RDWR|os.O_CREATE|os.O_APPEND, appendLines
	if array {
		flags, add = os.O_RDWR|os.O_CREATE, extendArray
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if err := add(f, info.Size(), lines); err != nil {
		return err
	}
	if info.Size() == 0 {
		syncDirectory(filepath.Dir(path))
	}
	return f.Sync()
}

// syncDirectory makes a new file's name durable, on the systems that can.
func syncDirectory(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

func appendLines(f *os.File, size int64, lines [][]byte) error {
	last, err := tail(f, size, 1)
	if err != nil {
		return err
	}
	before := ""
	if size > 0 && last[0] != '\n' {
		before = "\n"
	}
	_, err = f.Write(join(before, lines, "\n", "\n"))
	return err
}

// extendArray writes over the closing bracket, so that the file is an array after every batch.
func extendArray(f *os.File, size int64, lines [][]byte) error {
	const spaces, longestEnd = " \t\r\n", 4 << 10
	end, err := tail(f, size, longestEnd)
	if err != nil {
		return err
	}
	kept, closed := bytes.CutSuffix(bytes.TrimRight(end, spaces), []byte("]"))
	kept = bytes.TrimRight(kept, spaces)
	before := arrayNext
	switch {
	case !closed && len(kept) == 0 && size <= longestEnd:
		before = arrayStart
	case !closed:
		return fmt.Errorf("%s does not end a JSON array; move it away, or write lines", f.Name())
	case bytes.HasSuffix(kept, []byte("[")):
		before = "\n"
	}
	replaced := end[len(kept):]
	at, text := size-int64(len(replaced)), join(before, lines, arrayNext, arrayEnd)
	if _, err := f.WriteAt(text, at); err != nil {
		// As when the disk is full: put the end back, so that a retry finds an array.
		_, undoErr := f.WriteAt(replaced, at)
		return errors.Join(err, undoErr, f.Truncate(size))
	}
	if len(text) < len(replaced) {
		return f.Truncate(at + int64(len(text)))
	}
	return nil
}

// tail returns up to the last n bytes of a file of the given size.
func tail(f *os.File, size, n int64) ([]byte, error) {
	end := make([]byte, min(n, size))
	_, err := f.ReadAt(end, size-int64(len(end)))
	return end, err
}
