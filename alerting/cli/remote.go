package cli

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const greetingTimeout = 5 * time.Second

// A remote is a connection to a runner, good for one request.
type remote struct {
	greeting
	conn   net.Conn
	frames *gob.Decoder
}

// findRunners connects to those that are up. The error is about any that may be
// up and cannot be reached.
func findRunners(ctx context.Context, dataDir string) (runners []*remote, err error) {
	dir := controlDir(dataDir)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot look for runners, which answer only their own user: %w", err)
	}
	var errs []error
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if filepath.Ext(path) != socketSuffix {
			continue
		}
		switch r, err := dialRunner(ctx, path); {
		case err == nil:
			runners = append(runners, r)
		case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, fs.ErrNotExist): // it has ended
		default:
			errs = append(errs, fmt.Errorf("the runner at %s does not answer: %w", path, err))
		}
	}
	return runners, errors.Join(errs...)
}

func dialRunner(ctx context.Context, path string) (*remote, error) {
	ctx, cancel := context.WithTimeout(ctx, greetingTimeout)
	defer cancel()
	conn, err := withAddress(path, func(address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", address)
	})
	if err != nil {
		return nil, err
	}
	r := &remote{conn: conn, frames: gob.NewDecoder(conn)}
	defer r.endWith(ctx)()
	if err := r.frames.Decode(&r.greeting); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return r, nil
}

// endWith interrupts reads and writes once ctx is done, unless stop is called first.
func (r *remote) endWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = r.conn.SetDeadline(time.Now()) })
}

func (r *remote) sharesStoreWith(other *remote) bool {
	return r == other || r.Shared && r.Store == other.Store
}

func (r *remote) Close() error { return r.conn.Close() }

func (r *remote) handle(ctx context.Context, req request, out, notes io.Writer) error {
	defer r.endWith(ctx)()
	err := json.NewEncoder(r.conn).Encode(req)
	for err == nil {
		var f frame
		if err = r.frames.Decode(&f); err != nil {
			break
		}
		if f.Progress != nil && req.report != nil {
			req.report(*f.Progress)
		}
		_, _ = notes.Write(f.Notes)
		switch _, err := out.Write(f.Out); {
		case err != nil:
			return err
		case f.Misuse:
			return misuse{errors.New(f.Err)}
		case f.Err != "":
			return errors.New(f.Err)
		case f.Last:
			return nil
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("the command was cut off from the runner, and may be partly done: %w", err)
}
