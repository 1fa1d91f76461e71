package mysql

import (
	"context"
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

// A pass is one reading of a surveyed server's log, which lasts until something fails.
type pass struct {
	*follower
	ctx    context.Context // the library's handler is given none
	survey *survey
	out    *outbox
}

// anyServerID is from the upper half, as people number their servers from the bottom.
func anyServerID() uint32 { return 1<<31 | rand.Uint32() } //nolint:gosec // it need only differ

// stream gives the log to a receiver, for as long as one connection lasts and the receiver returns nil.
func (p *pass) stream(from logPlace, serverID uint32, to receiver) error {
	if from.Flavor != p.survey.flavor || !from.byGTID() && from.Server != p.survey.settings["server_uuid"] {
		return fmt.Errorf("%w (it is another server's)", errLost)
	}
	r, err := newLogReader(p, from, to)
	if err != nil {
		return err
	}
	defer r.events.close()
	ctx, disconnect := context.WithCancel(p.ctx)
	defer disconnect()
	cfg, err := p.syncerConfig(ctx, serverID, r)
	if err != nil {
		return err
	}
	syncer := replication.NewBinlogSyncer(cfg)
	defer func() {
		disconnect()
		syncer.Close()
	}()
	var events *replication.BinlogStreamer
	if from.byGTID() {
		events, err = syncer.StartSyncGTID(r.gtids.Clone())
	} else {
		events, err = syncer.StartSync(proto.Position{Name: from.File, Pos: from.Offset})
	}
	if err == nil {
		// Events go to r. This returns when the connection has ended and r is at rest.
		_, err = events.GetEvent(context.WithoutCancel(ctx))
	}
	switch code := errorCode(err); {
	case code == erSameServerID, code != 0 && strings.Contains(err.Error(), "same server_uuid"):
		return fmt.Errorf("another reader has server_id %d; give each its own, or leave it out: %w", serverID, err)
	case code == proto.ER_MASTER_FATAL_ERROR_READING_BINLOG && r.transactions == 0:
		return fmt.Errorf("%w (%w)", errLost, err)
	}
	return err
}

func (p *pass) syncerConfig(ctx context.Context, serverID uint32, handler replication.EventHandler) (replication.BinlogSyncerConfig, error) {
	server, heartbeat := &p.source.server, p.source.cfg.Heartbeat
	secure, err := server.tlsConfig()
	return replication.BinlogSyncerConfig{
		ServerID: serverID, Flavor: p.survey.flavor,
		Host: server.address, User: server.user, Password: server.password, TLSConfig: secure,
		// Closing dials again to kill its connection by number, which after a restart is
		// someone else's. That dial fails, because ctx has ended by then.
		Dialer:          server.dialer(ctx),
		HeartbeatPeriod: heartbeat, ReadTimeout: missedHeartbeats * heartbeat,
		// The library would resume within a transaction, and unpack a compressed one whole.
		DisableRetrySync: true, RawModeEnabled: true, VerifyChecksum: true,
		SynchronousEventHandler: handler, EventCacheCount: 1,
		// It logs its own closing as errors; all that matters is also returned.
		Logger: slog.New(slog.DiscardHandler),
		Option: func(conn *client.Conn) error {
			conn.EnableReadBuffering(packet.DefaultReadBufferSize) // off under TLS
			// Reading pauses for as long as a destination is slow.
			return execute(conn, fmt.Sprintf("SET SESSION net_write_timeout = %.0f", time.Hour.Seconds()))
		},
	}, err
}

// A sender hands out one transaction's messages, less those that a broken connection already has.
type sender struct {
	pass *pass
	seen handed
}

func (p *pass) sender(transaction string) sender { return sender{p, handed{transaction: transaction}} }

func (s *sender) next(m source.Message) error {
	s.seen.messages++
	if last := s.pass.handed; last.transaction == s.seen.transaction && last.messages >= s.seen.messages {
		return nil
	}
	if err := s.pass.out.add(s.pass.ctx, m); err != nil {
		return err
	}
	s.pass.handed = s.seen
	return nil
}
