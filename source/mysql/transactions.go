package mysql

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"

	proto "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/google/uuid"

	"github.com/tocsin/tocsin/source"
)

// A logReader turns one connection's events into messages, and marks each transaction's end.
type logReader struct {
	*follower
	ctx    context.Context // the library's handler is given none
	out    *outbox
	survey *survey
	events *eventParser
	tables map[tableName]*loggedTable

	at           position
	gtids        proto.GTIDSet // nil when reading by file and offset
	transactions int
	current      transaction
	held         []source.Message // the current transaction's
	heldBytes    int
}

// A transaction is the events from a GTID event on. A server without GTIDs writes one too.
type transaction struct {
	id string
	at time.Time
	// begun says that it ends at a commit, rather than with its first statement.
	begun bool
	// messages counts those that were handed out, and savepoints those before each.
	messages   int
	savepoints map[string]int
	xid        string
}

func newLogReader(ctx context.Context, f *follower, v *survey, out *outbox) (*logReader, error) {
	r := &logReader{follower: f, ctx: ctx, out: out, survey: v, events: newEventParser(v.flavor), at: out.marked()}
	r.tables = make(map[tableName]*loggedTable)
	for _, name := range f.source.tables {
		r.tables[v.fold(name)] = &loggedTable{name: name, writer: newChangeWriter(name)}
	}
	if r.at.Log.byGTID() {
		var err error
		if r.gtids, err = proto.ParseGTIDSet(v.flavor, r.at.Log.GTIDs); err != nil {
			return nil, source.Fatal(fmt.Errorf("mysql: the saved position is unreadable: %w", err))
		}
	}
	return r, nil
}

// HandleEvent takes an event that the library has checked, but mostly not parsed.
func (r *logReader) HandleEvent(e *replication.BinlogEvent) error {
	switch parsed := e.Event.(type) {
	case *replication.FormatDescriptionEvent:
		return r.events.setFormat(e.RawData, parsed)
	case *replication.RotateEvent:
		// Moving on at once lets the server purge the old file while all is quiet.
		if file := string(parsed.NextLogName); r.gtids == nil && file != r.at.Log.File {
			r.at.Log.File, r.at.Log.Offset = file, uint32(parsed.Position) //nolint:gosec // the start of a file
			r.out.mark(r.at)
		}
		return nil
	}
	switch e.Header.EventType {
	case replication.HEARTBEAT_EVENT, replication.HEARTBEAT_LOG_EVENT_V2:
		return nil
	case replication.TRANSACTION_PAYLOAD_EVENT:
		return r.events.unpack(e.RawData, func(inner []byte) error { return r.handle(inner, e.Header.LogPos) })
	default:
		return r.handle(e.RawData, e.Header.LogPos)
	}
}

// handle takes an event that ends at the given offset in its file.
func (r *logReader) handle(raw []byte, end uint32) error {
	e, err := r.events.parse(raw)
	if err != nil {
		return err
	}
	switch parsed := e.Event.(type) {
	case *replication.GTIDEvent:
		return r.beginMySQL(e.Header, parsed)
	case *replication.GtidTaggedLogEvent:
		return r.beginMySQL(e.Header, &parsed.GTIDEvent)
	case *replication.MariadbGTIDEvent:
		r.begin(parsed.GTID.String(), time.Unix(int64(e.Header.Timestamp), 0))
		r.current.begun = !parsed.IsStandalone()
		if set, ok := r.gtids.(*proto.MariadbGTIDSet); ok {
			set.Sets[parsed.GTID.DomainID] = &parsed.GTID // AddSet would log to the global logger
		}
	case *replication.TableMapEvent:
		return r.mapTable(raw, parsed)
	case *replication.RowsEvent:
		return r.handOut(e.Header, parsed)
	case *replication.QueryEvent:
		return r.statement(parsed.Query, end)
	case *replication.XIDEvent:
		return r.commit(end)
	default:
		if e.Header.EventType == replication.XA_PREPARE_LOG_EVENT {
			if onePhase := bytes.HasPrefix(r.events.body(raw), []byte{1}); !onePhase {
				r.prepareXA()
			}
			return r.commit(end)
		}
	}
	return nil
}

func (r *logReader) beginMySQL(header *replication.EventHeader, e *replication.GTIDEvent) error {
	at := e.OriginalCommitTime()
	if at.IsZero() {
		at = time.Unix(int64(header.Timestamp), 0)
	}
	if header.EventType == replication.ANONYMOUS_GTID_EVENT {
		r.begin(fmt.Sprintf("%s:%s:%d", r.at.Log.Server, r.at.Log.File, header.LogPos), at)
		return nil
	}
	origin, err := uuid.FromBytes(e.SID)
	if err != nil {
		return fmt.Errorf("a GTID: %w", err)
	}
	id := origin.String() + ":"
	if tag := e.Tag.String(); tag != "" {
		id += tag + ":"
	}
	r.begin(id+strconv.FormatInt(e.GNO, 10), at)
	if set, ok := r.gtids.(*proto.MysqlGTIDSet); ok {
		set.AddGTIDWithTag(origin, e.Tag, e.GNO)
	}
	return nil
}

func (r *logReader) begin(id string, at time.Time) {
	r.transactions++
	r.current = transaction{id: id, at: at}
}

// rowless matches the statements that change rows, which the log then does not have.
var rowless = regexp.MustCompile(`(?is)^\s*(?:/\*.*?\*/\s*)*(INSERT|UPDATE|DELETE|REPLACE|TRUNCATE)\b`)

func (r *logReader) statement(text []byte, end uint32) error {
	starts := func(words string) bool { return bytes.HasPrefix(text, []byte(words)) }
	after := func(words string) string { return string(text[len(words):]) }
	switch {
	case string(text) == "BEGIN", starts("XA START"):
		r.current.begun = true
		return nil
	case starts("SAVEPOINT "):
		r.setSavepoint(after("SAVEPOINT "))
		return nil
	case starts("ROLLBACK TO "):
		if keep, ok := r.current.savepoints[savepointName(after("ROLLBACK TO "))]; ok {
			r.rollBack(keep)
		}
		return nil
	case starts("XA END "):
		r.current.xid = after("XA END ")
		return nil
	case starts("XA COMMIT "):
		r.resumeXA(after("XA COMMIT "))
		return r.commit(end)
	case starts("XA ROLLBACK "):
		r.resumeXA(after("XA ROLLBACK "))
		fallthrough
	case string(text) == "ROLLBACK":
		r.rollBack(0)
		fallthrough
	case string(text) == "COMMIT":
		return r.commit(end)
	}
	for _, t := range r.tables {
		if !bytes.Contains(text, []byte(t.name.table)) {
			continue
		}
		t.description = nil // a column can turn into JSON and leave MariaDB's map as it was
		if verb := rowless.FindSubmatch(text); verb != nil {
			r.log.Warn("a statement that mentions the table was logged without its rows, so its changes are not seen",
				"statement", string(verb[1]), "table", t.name.String(), "transaction", r.current.id)
		}
	}
	if r.current.begun {
		return nil
	}
	return r.commit(end)
}

func (r *logReader) commit(end uint32) error {
	if err := r.release(); err != nil {
		return err
	}
	switch {
	case r.gtids != nil:
		r.at.Log.GTIDs = r.gtids.String()
	case end > r.at.Log.Offset: // offsets wrap at 4 GiB, and the next file then follows at once
		r.at.Log.Offset = end
	}
	r.out.mark(r.at)
	return nil
}
