package mysql

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	proto "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/google/uuid"

	"github.com/tocsin/tocsin/source"
)

// A logReader turns one connection's events into transactions and their messages.
type logReader struct {
	*pass
	to     receiver
	events *eventParser
	tables map[tableName]*loggedTable

	place        logPlace      // the end of the last transaction
	gtids        proto.GTIDSet // nil when reading by file and offset
	file         string
	transactions int
	current      transaction
}

// A receiver decides what becomes of the messages that a [logReader] makes.
type receiver interface {
	// begin may follow a transaction that had no end.
	begin(t *transaction) error
	// wantsRows is asked before any are decoded.
	wantsRows(t *transaction) bool
	add(t *transaction, m source.Message) error
	end(t *transaction, how ending, after logPlace) error
}

func newLogReader(p *pass, from logPlace, to receiver) (*logReader, error) {
	r := &logReader{pass: p, to: to, events: newEventParser(p.survey.flavor), place: from}
	r.tables = make(map[tableName]*loggedTable)
	for _, name := range p.source.tables {
		r.tables[p.survey.fold(name)] = &loggedTable{name: name, writer: newChangeWriter(name)}
	}
	if from.byGTID() {
		var err error
		if r.gtids, err = proto.ParseGTIDSet(p.survey.flavor, from.GTIDs); err != nil {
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
		if r.file = string(parsed.NextLogName); r.gtids == nil && r.file != r.place.File {
			r.place.File, r.place.Offset = r.file, uint32(parsed.Position) //nolint:gosec // the start of a file
			return r.end(rolledBack, 0)                                    // no transaction spans two files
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
		if set, ok := r.gtids.(*proto.MariadbGTIDSet); ok {
			set.Sets[parsed.GTID.DomainID] = &parsed.GTID // AddSet would log to the global logger
		}
		return r.begin(e.Header, transaction{id: parsed.GTID.String(), begun: !parsed.IsStandalone()})
	case *replication.TableMapEvent:
		return r.mapTable(raw, parsed)
	case *replication.RowsEvent:
		return r.handOut(e.Header, parsed)
	case *replication.QueryEvent:
		return r.statement(parsed.Query, end)
	case *replication.XIDEvent:
		return r.end(committed, end)
	}
	switch e.Header.EventType {
	case replication.XA_PREPARE_LOG_EVENT:
		if onePhase := bytes.HasPrefix(r.events.body(raw), []byte{1}); onePhase {
			return r.end(committed, end)
		}
		return r.end(prepared, end)
	case replication.INCIDENT_EVENT:
		r.log.Error("the server says that changes are missing from its log here", "after", r.place.String())
	default:
	}
	return nil
}

func (r *logReader) beginMySQL(header *replication.EventHeader, e *replication.GTIDEvent) error {
	at := e.OriginalCommitTime()
	if header.EventType == replication.ANONYMOUS_GTID_EVENT {
		return r.begin(header, transaction{id: fmt.Sprintf("%s:%s:%d", r.survey.settings["server_uuid"], r.file, header.LogPos), at: at})
	}
	origin, err := uuid.FromBytes(e.SID)
	if err != nil {
		return fmt.Errorf("a GTID: %w", err)
	}
	id := origin.String() + ":"
	if tag := e.Tag.String(); tag != "" {
		id += tag + ":"
	}
	if set, ok := r.gtids.(*proto.MysqlGTIDSet); ok {
		set.AddGTIDWithTag(origin, e.Tag, e.GNO)
	}
	return r.begin(header, transaction{id: id + strconv.FormatInt(e.GNO, 10), at: at})
}

func (r *logReader) begin(header *replication.EventHeader, t transaction) error {
	if t.at.IsZero() {
		t.at = time.Unix(int64(header.Timestamp), 0)
	}
	t.before = r.place
	t.start = logPlace{Flavor: r.place.Flavor, Server: r.survey.settings["server_uuid"], File: r.file, Offset: header.LogPos - header.EventSize}
	r.transactions++
	r.current = t
	return r.to.begin(&r.current)
}

// end closes the current transaction at the given offset.
func (r *logReader) end(how ending, offset uint32) error {
	switch {
	case r.gtids != nil:
		r.place.GTIDs = r.gtids.String()
	case offset > r.place.Offset: // offsets wrap at 4 GiB, and the next file then follows at once
		r.place.Offset = offset
	}
	err := r.to.end(&r.current, how, r.place)
	r.current = transaction{}
	return err
}
