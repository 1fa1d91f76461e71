package mysql

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	proto "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql/internal/column"
)

// A snapshot hands out the rows that exist, ahead of the log.
//
// The place in the log is fixed first, and kept however often a table has to be read
// again. A table is thus never older than that place, and the log then replays every
// change since, so each row ends on its last version and no delete is missed.
type snapshot struct {
	source *Source
	log    *slog.Logger
}

// plan makes every table due, at a place in the log before which queries see everything.
// A transaction is logged a moment before it becomes visible.
func (s snapshot) plan(ctx context.Context, at position) (position, error) {
	conn, err := s.source.server.connectToScan(ctx)
	if err != nil {
		return at, err
	}
	defer hangUp(conn)
	for _, name := range s.source.tables {
		if err := pin(conn, name); err != nil {
			return at, s.source.explainRead(name, err)
		}
		at.Unread = append(at.Unread, name.String())
	}
	switch {
	case at.Log.Flavor == proto.MariaDBFlavor:
		at.Log.GTIDs, err = visibleGTIDs(conn)
	case !at.Log.byGTID(): // MySQL lists a GTID only once it is visible
		err = s.awaitWriters(conn)
	}
	return at, err
}

func visibleGTIDs(conn *client.Conn) (string, error) {
	if err := execute(conn, "START TRANSACTION WITH CONSISTENT SNAPSHOT"); err != nil {
		return "", err
	}
	rows, err := queryText(conn, `SELECT COALESCE(BINLOG_GTID_POS(
		(SELECT VARIABLE_VALUE FROM information_schema.SESSION_STATUS WHERE VARIABLE_NAME = 'BINLOG_SNAPSHOT_FILE'),
		(SELECT VARIABLE_VALUE FROM information_schema.SESSION_STATUS WHERE VARIABLE_NAME = 'BINLOG_SNAPSHOT_POSITION')), '?')`)
	if err != nil {
		return "", err
	}
	if rows[0][0] == "?" {
		return "", errors.New("mysql: the server cannot say where in its log a snapshot stands")
	}
	return rows[0][0], nil
}

// awaitWriters lets the transactions under way end. New writers queue behind
// the lock, so it gives up after a second and leaves the engine to try again.
func (s snapshot) awaitWriters(conn *client.Conn) error {
	for _, name := range s.source.tables {
		err := execute(conn, "SET lock_wait_timeout = 1", "LOCK TABLES "+name.quoted()+" READ", "UNLOCK TABLES")
		if code := errorCode(err); code == proto.ER_DBACCESS_DENIED_ERROR || code == proto.ER_TABLEACCESS_DENIED_ERROR {
			return source.Fatal(fmt.Errorf("mysql: without GTIDs a snapshot must lock %s for a moment; "+
				"turn gtid_mode on, or run GRANT LOCK TABLES ON %s.* TO %s; with the user's host",
				name, column.Quote(name.database), column.Quote(s.source.server.user)))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// before returns a feed that reads the tables that are due, and then runs next.
func (s snapshot) before(next feed) feed {
	return func(ctx context.Context, out *outbox) error {
		for _, name := range s.source.tables {
			at := out.marked()
			i := slices.Index(at.Unread, name.String())
			if i < 0 {
				continue
			}
			conn, err := s.source.server.connectToScan(ctx)
			if err != nil {
				return err
			}
			err = s.read(ctx, conn, name, out)
			_ = conn.Close()
			if err != nil {
				return s.source.explainRead(name, err)
			}
			at.Unread = slices.Concat(at.Unread[:i], at.Unread[i+1:])
			out.mark(at)
		}
		return next(ctx, out)
	}
}

func (s snapshot) read(ctx context.Context, conn *client.Conn, name tableName, out *outbox) error {
	if err := errors.Join(execute(conn, "START TRANSACTION READ ONLY"), pin(conn, name)); err != nil {
		return err
	}
	table, err := column.FromSchema(conn, name.database, name.table)
	if err != nil {
		return err
	}
	s.log.Info("taking a snapshot", "table", name.String())
	rows, count, at := newRowReader(name, table, out.marked().Log.String()), 0, time.Now()
	err = scan(conn, "SELECT "+table.Select()+" FROM "+name.quoted(), func(row []proto.FieldValue) error {
		rows.load(row)
		m := rows.message(opSnapshot, at)
		if count++; !table.HasKey() { // its rows may be twins
			m.ID += "#" + strconv.Itoa(count)
		}
		return out.add(ctx, m)
	})
	if err == nil {
		s.log.Info("read the snapshot", "table", name.String(), "rows", count)
	}
	return err
}
