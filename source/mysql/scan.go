package mysql

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-mysql-org/go-mysql/client"
	proto "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql/internal/column"
)

// connectToScan opens a connection for [scan].
func (s *server) connectToScan(ctx context.Context) (*client.Conn, error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	timeLimit := "max_execution_time"
	if flavorOf(conn) == proto.MariaDBFlavor {
		timeLimit = "max_statement_time"
	}
	err = execute(conn, column.Session, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
		// A scan pauses for as long as a destination is slow.
		"SET autocommit = 1, net_write_timeout = 31536000, "+timeLimit+" = 0")
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// scan streams a query's rows, so memory stays flat: while each waits, so does the server.
// After an error the connection is of no more use.
func scan(conn *client.Conn, query string, each func(row []proto.FieldValue) error) error {
	statement, err := conn.Prepare(query)
	if err != nil {
		return err
	}
	if err := statement.ExecuteSelectStreaming(new(proto.Result), each, nil); err != nil {
		return err
	}
	return statement.Close()
}

// A rowReader makes messages of one table's selected rows.
type rowReader struct {
	table    *column.Table
	writer   *changeWriter
	salt     uint64
	key, row []byte
	// hash tells this version of the row from others.
	hash uint64
}

// newRowReader gives a row the same ID for as long as its contents and the scope are the same.
func newRowReader(name tableName, table *column.Table, scope string) *rowReader {
	return &rowReader{table: table, writer: newChangeWriter(name), salt: xxhash.Sum64String(scope)}
}

func (r *rowReader) load(row []proto.FieldValue) {
	r.key, r.row = r.table.AppendSelectedKey(r.key[:0], row), r.table.AppendSelected(r.row[:0], row)
	r.hash = xxhash.Sum64(r.row) ^ r.salt
}

func (r *rowReader) message(kind op, at time.Time) source.Message {
	id := r.writer.orderPrefix + string(r.key) + "@" + strconv.FormatUint(r.hash, 36)
	return r.writer.message(change{id: id, op: kind, at: at, key: r.key, row: r.row})
}

// explainRead makes fatal, with its remedy, what only an administrator can mend.
func (s *Source) explainRead(name tableName, err error) error {
	switch errorCode(err) {
	case proto.ER_NO_SUCH_TABLE, proto.ER_BAD_DB_ERROR:
		return source.Fatal(fmt.Errorf("mysql: there is no table %s; check its spelling and letter case", name))
	case proto.ER_TABLEACCESS_DENIED_ERROR, proto.ER_COLUMNACCESS_DENIED_ERROR, proto.ER_DBACCESS_DENIED_ERROR:
		return source.Fatal(fmt.Errorf("mysql: the user may not read %s; run GRANT SELECT ON %s TO %s; with the user's host",
			name, name.quoted(), column.Quote(s.server.user)))
	}
	return fmt.Errorf("mysql: read %s: %w", name, err)
}

// pin keeps a table's columns as they are until the transaction ends, and proves that all may be read.
func pin(conn *client.Conn, name tableName) error {
	return execute(conn, "SELECT * FROM "+name.quoted()+" LIMIT 0")
}
