package file_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/file"
	"github.com/tocsin/tocsin/source/sourcetest"
)

func TestAFileConforms(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T) sourcetest.Fixture {
		path, lines := filepath.Join(t.TempDir(), "events.jsonl"), []byte(nil)
		return sourcetest.Fixture{
			Open: func() (source.Source, error) { return file.New(file.Config{Path: path}) },
			Publish: func(_ context.Context, data []byte) error {
				lines = fmt.Appendf(lines, "%s\n", data)
				return os.WriteFile(path, lines, 0o600)
			},
			Redelivers: true, Rewinds: true, Finite: true,
		}
	})
}

func TestStandardInputConforms(t *testing.T) {
	sourcetest.Run(t, func(t *testing.T) sourcetest.Fixture {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		stdin := os.Stdin
		os.Stdin = r
		t.Cleanup(func() { os.Stdin, _, _ = stdin, w.Close(), r.Close() })
		return sourcetest.Fixture{
			Open: func() (source.Source, error) { return file.New(file.Config{Path: "-"}) },
			Publish: func(_ context.Context, data []byte) error {
				_, err := fmt.Fprintf(w, "%s\n", data)
				return err
			},
		}
	})
}

// readAll returns every message in r, and the error that came after them unless it is io.EOF.
func readAll(r io.Reader) (messages []source.Message, err error) {
	src, err := file.New(file.Config{Path: "in", Reader: r})
	if err != nil {
		return nil, err
	}
	defer src.Close()
	for dst := make([]source.Message, 64); err == nil; {
		var n int
		n, err = src.Read(context.Background(), dst)
		messages = append(messages, dst[:n]...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return messages, err
}

func TestIDs(t *testing.T) {
	ids := func(input string) (ids []string) {
		messages, _ := readAll(strings.NewReader(input))
		for _, m := range messages {
			ids = append(ids, m.ID)
		}
		return ids
	}
	first, again, other := ids("{}\n{}\n"), ids("\uFEFF{}\r\n\r\n{}"), ids(`{"a":1}`)
	if len(first) != 2 || first[0] == first[1] || !slices.Equal(first, again) || other[0] == first[0] {
		t.Errorf("got %q, %q and %q", first, again, other)
	}
}

func TestWhatCannotBeOpenedIsFatal(t *testing.T) {
	if _, err := file.New(file.Config{}); err == nil || !strings.HasPrefix(err.Error(), "path: is required") {
		t.Errorf("no path: got %v", err)
	}
	for _, path := range []string{filepath.Join(t.TempDir(), "gone"), t.TempDir()} {
		src, err := file.New(file.Config{Path: path})
		if err != nil {
			t.Fatal(err)
		}
		_, readErr := src.Read(t.Context(), make([]source.Message, 1))
		for _, err := range []error{src.Open(t.Context(), sourcetest.NewState(t)), readErr} {
			if !source.IsFatal(err) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v, want a fatal error that names %s", err, path)
			}
		}
	}
}

func TestAFailedReadIsFatalAfterWhatCameFirst(t *testing.T) {
	messages, err := readAll(io.MultiReader(strings.NewReader("{}\n{}\n"), iotest.ErrReader(fs.ErrPermission)))
	if len(messages) != 2 || !source.IsFatal(err) || !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %d messages and %v", len(messages), err)
	}
}

func TestAnUnsettledEventIsLoggedAndDueAfterOpen(t *testing.T) {
	path := filepath.Join(t.TempDir(), "events")
	if err := os.WriteFile(path, []byte("\n{}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	src, _ := file.New(file.Config{Path: path})
	defer src.Close()
	var logged bytes.Buffer
	state := source.State{Log: slog.New(slog.NewTextHandler(&logged, nil))}
	for range 2 {
		dst := make([]source.Message, 1)
		openErr := src.Open(t.Context(), state)
		_, readErr := src.Read(t.Context(), dst)
		if err := errors.Join(openErr, readErr, src.Ack(t.Context(), []source.Result{{Message: dst[0], Err: io.ErrShortWrite}})); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Count(logged.String(), "line=2") != 2 {
		t.Errorf("logged %s", &logged)
	}
}

func TestReadsOnlyALittleAhead(t *testing.T) {
	for _, start := range []string{"", "["} {
		synctest.Test(t, func(t *testing.T) {
			input := strings.NewReader(start + strings.Repeat(`{"a":1},`, 1<<17))
			src, _ := file.New(file.Config{Reader: input})
			defer src.Close()
			if _, err := src.Read(t.Context(), make([]source.Message, 1)); err != nil {
				t.Fatal(err)
			}
			if synctest.Wait(); input.Size()-int64(input.Len()) > 256<<10 {
				t.Errorf("one message took %d bytes of input", input.Size()-int64(input.Len()))
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	line := `{"device":{"action":"DELETE","id":"CPE1234","ts":1720886400,"url":"http://receiver.example/notify"}}` + "\n"
	src, _ := file.New(file.Config{Reader: strings.NewReader(strings.Repeat(line, b.N))})
	defer src.Close()
	b.ReportAllocs()
	b.ResetTimer()
	for dst, err := make([]source.Message, 256), error(nil); err == nil; {
		_, err = src.Read(b.Context(), dst)
	}
}

func Example() {
	input := `{"id": 1}
{"id": 2
{"id": 3}`
	src, err := file.New(file.Config{Path: "events.jsonl", Reader: strings.NewReader(input)})
	if err != nil {
		log.Fatal(err)
	}
	defer src.Close()

	for dst := make([]source.Message, 1); ; {
		if _, err := src.Read(context.Background(), dst); err != nil {
			break
		}
		fmt.Println(string(dst[0].Data), dst[0].Err)
	}
	// Output:
	// {"id": 1} <nil>
	// {"id": 2 events.jsonl:2: invalid JSON: found the end, want ',' or '}'
	// {"id": 3} <nil>
}
