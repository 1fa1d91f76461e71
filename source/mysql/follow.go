package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	proto "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/packet"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/tocsin/tocsin/source"
)

const (
	missedHeartbeats = 3
	// erSameServerID is how MariaDB evicts a reader in favour of one with its id.
	erSameServerID = 4052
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
	f.log.Error("skipping changes that the server no longer has", "from", at.Log.String(), "to", v.end.String(), "error", err)
	at.Log, at.Prepared = v.end, nil
	out.mark(at)
	return f.follow(ctx, v, out)
}

// follow reads from the last mark for as long as one connection lasts.
func (f *follower) follow(ctx context.Context, v *survey, out *outbox) error {
	from := out.marked().Log
	if from.Flavor != v.flavor || !from.byGTID() && from.Server != v.settings["server_uuid"] {
		return fmt.Errorf("%w (it is another server's)", errLost)
	}
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	r, err := newLogReader(ctx, f, v, out)
	if err != nil {
		return err
	}
	defer r.events.close()
	cfg, err := f.syncerConfig(ctx, v.flavor, r)
	if err != nil {
		return err
	}
	syncer := replication.NewBinlogSyncer(cfg)
	defer func() {
		disconnect()
		syncer.Close()
	}()
	var stream *replication.BinlogStreamer
	if from.byGTID() {
		stream, err = syncer.StartSyncGTID(r.gtids.Clone())
	} else {
		stream, err = syncer.StartSync(proto.Position{Name: from.File, Pos: from.Offset})
	}
	if err == nil {
		f.log.Info("following the binary log", "server", f.source.server.address, "from", from.String(), "server_id", cfg.ServerID)
		// Events go to r. This returns when the connection has ended and r is at rest.
		_, err = stream.GetEvent(context.WithoutCancel(ctx))
	}
	switch code := errorCode(err); {
	case code == erSameServerID, code != 0 && strings.Contains(err.Error(), "same server_uuid"):
		return fmt.Errorf("mysql: another reader has server_id %d; give each its own, or leave it out: %w", cfg.ServerID, err)
	case code == proto.ER_MASTER_FATAL_ERROR_READING_BINLOG && r.transactions == 0:
		return fmt.Errorf("%w (%w)", errLost, err)
	}
	return fmt.Errorf("mysql: follow the binary log of %s: %w", f.source.server.address, err)
}

func (f *follower) syncerConfig(ctx context.Context, flavor string, handler replication.EventHandler) (replication.BinlogSyncerConfig, error) {
	cfg, server := &f.source.cfg, &f.source.server
	secure, err := server.tlsConfig()
	return replication.BinlogSyncerConfig{
		// People number their servers from the bottom, so the upper half is free.
		ServerID: cmp.Or(cfg.ServerID, 1<<31|rand.Uint32()), //nolint:gosec // it need only differ
		Flavor:   flavor, Host: server.address, User: server.user, Password: server.password, TLSConfig: secure,
		// Closing dials again to kill its connection by number, which after a restart is
		// someone else's. That dial fails, because ctx has ended by then.
		Dialer:          server.dialer(ctx),
		HeartbeatPeriod: cfg.Heartbeat, ReadTimeout: missedHeartbeats * cfg.Heartbeat,
		// The library would resume within a transaction, and unpack a compressed one whole.
		DisableRetrySync: true, RawModeEnabled: true, VerifyChecksum: true,
		SynchronousEventHandler: handler, EventCacheCount: 1,
		// It logs its own closing as errors; all that matters is also returned.
		Logger: slog.New(slog.DiscardHandler),
		Option: func(conn *client.Conn) error {
			conn.EnableReadBuffering(packet.DefaultReadBufferSize) // off under TLS
			// Reading pauses for as long as a destination is slow.
			_, err := queryText(conn, fmt.Sprintf("SET SESSION net_write_timeout = %.0f", time.Hour.Seconds()))
			return err
		},
	}, err
}
