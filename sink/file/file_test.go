package file_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/file"
	"github.com/tocsin/tocsin/sink/sinktest"
)

func TestConforms(t *testing.T) {
	for _, array := range []bool{false, true} {
		t.Run(fmt.Sprint("array=", array), func(t *testing.T) {
			sinktest.Run(t, func(t *testing.T) sinktest.Fixture {
				path := filepath.Join(t.TempDir(), "out")
				return sinktest.Fixture{
					Open:     func() (sink.Sink, error) { return file.New(file.Config{Path: path, Array: array}) },
					Received: func() ([][]byte, error) { return bodies(path, array) },
					Break: func() func() {
						must(t, os.Mkdir(path, 0o700))
						return func() { must(t, os.Remove(path)) }
					},
				}
			})
		})
	}
}

func bodies(path string, array bool) (bodies [][]byte, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if !array {
		return bytes.Split(bytes.TrimSuffix(text, []byte("\n")), []byte("\n")), err
	}
	var elements []json.RawMessage
	err = json.Unmarshal(text, &elements)
	for _, element := range elements {
		bodies = append(bodies, element)
	}
	return bodies, err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, cfg file.Config) *file.Sink {
	t.Helper()
	s, err := file.New(cfg)
	must(t, err)
	return s
}

func send(s sink.Sink, body string) error {
	return s.Send(context.Background(), sink.Notification{Body: []byte(body)})
}

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestEachBodyIsOneLine(t *testing.T) {
	for body, want := range map[string]string{
		"{\n \"a\": [1.10, \"<b> c\"]\n}": `{"a":[1.10,"<b> c"]}`,
		"two\nlines":                      `"two\nlines"`,
		`{"cut":`:                         `"{\"cut\":"`,
		"":                                `""`,
	} {
		var out bytes.Buffer
		s := open(t, file.Config{Writer: &out})
		must(t, send(s, body))
		preview, err := s.Preview(sink.Notification{Body: []byte(body)})
		if out.String() != want+"\n" || err != nil || string(preview.Body) != want {
			t.Errorf("%q: wrote %q and previewed %s, %v, want %s", body, &out, preview.Body, err, want)
		}
	}
}

func TestAddsToWhatIsThere(t *testing.T) {
	for _, c := range []struct {
		array        bool
		before, want string
	}{
		{false, "0\n", "0\n1\n"},
		{false, `{"torn`, "{\"torn\n1\n"},
		{true, "\n", "[\n1\n]\n"},
		{true, "[ ]" + strings.Repeat(" ", 20), "[\n1\n]\n"},
		{true, "[[0]]\r\n", "[[0],\n1\n]\n"},
	} {
		path := filepath.Join(t.TempDir(), "out")
		must(t, os.WriteFile(path, []byte(c.before), 0o600))
		must(t, send(open(t, file.Config{Path: path, Array: c.array}), "1"))
		expectFile(t, path, c.want)
	}
}

func TestLeavesAloneAFileThatIsNotAnArray(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, os.WriteFile(path, []byte("{}\n"), 0o600))
	if err := send(open(t, file.Config{Path: path, Array: true}), "1"); err == nil || !strings.Contains(err.Error(), "does not end a JSON array") {
		t.Errorf("got %v", err)
	}
	expectFile(t, path, "{}\n")
}

func TestCreatesAPrivateFileWhenNeeded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "out")
	s := open(t, file.Config{Path: path})
	if _, err := os.Stat(filepath.Dir(path)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("New created something: %v", err)
	}
	must(t, send(s, "1"))
	for _, name := range []string{path, filepath.Dir(path)} {
		info, err := os.Stat(name)
		if must(t, err); runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
	}
	must(t, os.Rename(path, path+".1"))
	must(t, send(s, "2"))
	expectFile(t, path+".1", "1\n")
	expectFile(t, path, "2\n")
}

func TestWritesToADevice(t *testing.T) {
	s := open(t, file.Config{Path: os.DevNull, Array: true})
	must(t, errors.Join(send(s, "1"), send(s, "2"), s.Close(), s.Close()))
	if err := send(s, "3"); err == nil {
		t.Error("a closed sink took a notification")
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestConcurrentCallsShareAWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		writes := make(chan string)
		s := open(t, file.Config{Writer: writerFunc(func(p []byte) (int, error) { writes <- string(p); return len(p), nil })})
		for _, body := range []string{"1", "2", "3"} {
			go func() { _ = send(s, body) }()
			synctest.Wait()
		}
		if first, second := <-writes, <-writes; first != "1\n" || second != "2\n3\n" {
			t.Errorf("wrote %q, then %q", first, second)
		}
	})
}

func TestATornLineDoesNotSpoilTheRetry(t *testing.T) {
	var out bytes.Buffer
	s := open(t, file.Config{Writer: writerFunc(func(p []byte) (int, error) {
		if out.Len() == 0 {
			return 1, errors.Join(out.WriteByte(p[0]), io.ErrShortWrite)
		}
		return out.Write(p)
	})})
	if err := send(s, "{}"); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	if must(t, send(s, "{}")); out.String() != "{\n{}\n" {
		t.Errorf("wrote %q", &out)
	}
}

func TestAReaderThatStopsHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		defer r.Close()
		s := open(t, file.Config{Writer: w})
		ctx, cancel := context.WithCancel(t.Context())
		go func() { synctest.Wait(); cancel() }()
		if err := s.Send(ctx, sink.Notification{}); !errors.Is(err, context.Canceled) {
			t.Errorf("Send returned %v", err)
		}
		if err := s.Close(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Close returned %v", err)
		}
	})
}

func TestNewNeedsOneOutput(t *testing.T) {
	for _, cfg := range []file.Config{{}, {Path: "a", Writer: io.Discard}} {
		if _, err := file.New(cfg); err == nil || !strings.HasPrefix(err.Error(), "path: ") {
			t.Errorf("%+v: got %v", cfg, err)
		}
	}
}

func BenchmarkSend(b *testing.B) {
	s := open(b, file.Config{Path: filepath.Join(b.TempDir(), "out")})
	n := sink.Notification{Body: []byte(`{"action":"DELETE","cpe":"CPE1234","ts":1720886400}`)}
	b.SetParallelism(s.Traits().Concurrency / runtime.GOMAXPROCS(0))
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if err := s.Send(b.Context(), n); err != nil {
				b.Error(err)
			}
		}
	})
}

func Example() {
	out, err := file.New(file.Config{Path: "-", Array: true})
	if err != nil {
		log.Fatal(err)
	}
	defer out.Close()

	for _, body := range []string{`{"device": "CPE1"}`, "CPE2 is down"} {
		if err := out.Send(context.Background(), sink.Notification{Body: []byte(body)}); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// [
	// {"device":"CPE1"},
	// "CPE2 is down"
	// ]
}
