package file

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/internal/textfile"
	"github.com/tocsin/tocsin/source"
)

// A pass reads the input once, in a goroutine, so that Read can stop waiting for it.
type pass struct {
	name   string
	reader io.Reader
	ctx    context.Context
	stop   context.CancelFunc

	found   []source.Message // the goroutine's
	batches chan []source.Message
	err     error            // set before batches is closed
	ready   []source.Message // Read's
}

func (p *pass) run() {
	defer close(p.batches)
	err := p.scan()
	p.handOver()
	if p.err = io.EOF; err != nil && p.ctx.Err() == nil {
		p.err = source.Fatal(fmt.Errorf("reading %s: %w", p.name, err))
	}
}

func (p *pass) scan() error {
	if p.reader == nil {
		f, err := os.Open(p.name) // here, since opening a named pipe waits for its writer
		if err != nil {
			return err
		}
		defer f.Close()
		defer context.AfterFunc(p.ctx, func() { _ = f.Close() })()
		p.reader = f
	}
	s := newScanner(textfile.NewReader(bufio.NewReaderSize(p, chunkSize)))
	var count uint64
	for r, ok := s.next(); ok && p.ctx.Err() == nil; r, ok = s.next() {
		count++
		m := source.Message{ID: id(count, r.data), Data: r.data, Handle: r.line}
		if r.err != nil {
			m.Err = fmt.Errorf("%s:%d: %w", p.name, r.line, r.err)
		}
		p.found = append(p.found, m)
	}
	return s.failure()
}

// Read hands over what has been found before each wait for more input, so that
// no event is held up by the next and only one chunk is read ahead.
func (p *pass) Read(chunk []byte) (int, error) {
	if p.handOver(); p.ctx.Err() != nil {
		return 0, p.ctx.Err()
	}
	return p.reader.Read(chunk)
}

func (p *pass) handOver() {
	if len(p.found) == 0 {
		return
	}
	select {
	case p.batches <- p.found:
	case <-p.ctx.Done():
	}
	p.found = make([]source.Message, 0, len(p.found))
}

// id tells equal events apart by their count, and different inputs by their content.
func id(count uint64, data []byte) string {
	text := append(strconv.AppendUint(make([]byte, 0, 40), count, 10), '-')
	return string(strconv.AppendUint(text, xxhash.Sum64(data), 16))
}
