package cli

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

// On a control socket the runner sends a greeting, the command sends a request,
// and the runner sends frames up to a last one. The request is JSON and the rest gob.
type (
	greeting struct {
		Instance, Store string
		Shared          bool
	}

	frame struct {
		Out, Notes []byte
		Progress   *progress
		Last       bool
		Err        string
		Misuse     bool
	}
)

// longestRequest is more than the IDs that a command line can hold.
const longestRequest = 16 << 20

// serveControl lets commands use d until stop is called, which waits for them.
func serveControl(dataDir, instance string, d *desk) (stop func(), err error) {
	listener, path, err := listenAs(dataDir, instance)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	var tasks sync.WaitGroup
	tasks.Go(func() {
		for ctx.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				tasks.Go(func() { answer(ctx, conn, instance, d) })
			} else if ctx.Err() == nil {
				time.Sleep(100 * time.Millisecond) // out of descriptors, say
			}
		}
	})
	return func() {
		_ = os.Remove(path)
		cancel()
		_ = listener.Close()
		tasks.Wait()
	}, nil
}

func answer(ctx context.Context, conn net.Conn, instance string, d *desk) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	frames := gob.NewEncoder(conn)
	if frames.Encode(greeting{instance, d.storeName(), d.store.Shared()}) != nil {
		return
	}
	requests := json.NewDecoder(io.LimitReader(conn, longestRequest))
	// Passing over a later release's filter would purge too much.
	requests.DisallowUnknownFields()
	var req request
	err := requests.Decode(&req)
	if err != nil {
		err = fmt.Errorf("the runner cannot read the request, so it may be of another release: %w", err)
	} else {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() { // until either side hangs up
			_, _ = io.Copy(io.Discard, conn)
			cancel()
		}()
		req.report = func(p progress) { _ = frames.Encode(frame{Progress: &p}) } // a hang-up ends ctx
		err = d.handle(ctx, req,
			writerFunc(func(p []byte) error { return frames.Encode(frame{Out: p}) }),
			writerFunc(func(p []byte) error { return frames.Encode(frame{Notes: p}) }))
	}
	last := frame{Last: true}
	if err != nil {
		last.Err = err.Error()
		_, last.Misuse = errors.AsType[misuse](err)
	}
	_ = frames.Encode(last) // the command reports its lack
}

type writerFunc func(p []byte) error

func (f writerFunc) Write(p []byte) (int, error) {
	if err := f(p); err != nil {
		return 0, err
	}
	return len(p), nil
}
