package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/tocsin/tocsin/source"
)

var errLost = errors.New("the server no longer has the saved position")

// A follower is the feed of the binary log.
type follower struct {
	source *Source
	log    *slog.Logger
	// handed outlasts a connection, so that one which breaks within a transaction repeats nothing.
	handed handed
}

// handed counts the messages that the latest transaction has given.
type handed struct {
	transaction string
	messages    int
}

// prepare checks the server, and puts a position that has no place in the log at its end.
func (f *follower) prepare(ctx context.Context, saved position) (position, error) {
	v, err := f.survey(ctx)
	if err == nil && saved.Log == (logPlace{}) {
		saved.Log = v.end
	}
	return saved, err
}

func (f *follower) survey(ctx context.Context) (*survey, error) {
	conn, err := f.source.server.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer hangUp(conn)
	return f.source.inspect(conn)
}

// run surveys the server on every connection, since a restart can undo its settings.
func (f *follower) run(ctx context.Context, out *outbox) error {
	v, err := f.survey(ctx)
	if err != nil {
		return err
	}
	if err = f.follow(ctx, v, out); !errors.Is(err, errLost) {
		return err
	}
	at := out.marked()
	if !f.source.cfg.SkipLost {
		return source.Fatal(fmt.Errorf("mysql: cannot resume from %s: %w. The changes since then cannot be read. "+
			"To go on without them, start once with skip_lost: true. To send every row again, rename the source and set snapshot: true. "+
			"Keeping logs for longer (binlog_expire_logs_seconds) prevents this", at.Log, err))
	}
	f.log.Error("skipping changes that the server no longer has", "from", at.Log.String(), "to", v.end.String(), "error", err.Error())
	at.Log, at.Prepared, at.PreparedAt = v.end, nil, nil
	out.mark(at)
	return f.follow(ctx, v, out)
}

// follow reads from the last mark for as long as one connection lasts.
func (f *follower) follow(ctx context.Context, v *survey, out *outbox) error {
	p, at, serverID := &pass{f, ctx, v, out}, out.marked(), cmp.Or(f.source.cfg.ServerID, anyServerID())
	f.log.Info("following the binary log", "server", f.source.server.address, "from", at.Log.String(), "server_id", serverID)
	err := p.stream(at.Log, serverID, &holder{pass: p, at: at})
	if errors.Is(err, errLost) {
		return err
	}
	return fmt.Errorf("mysql: follow the binary log of %s: %w", f.source.server.address, err)
}
