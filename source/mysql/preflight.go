package mysql

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/client"
	proto "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql/internal/column"
)

// A survey is what a server says of its binary log.
type survey struct {
	flavor   string
	settings map[string]string
	account  string   // as GRANT spells it
	end      logPlace // where the next transaction will be written
	// faults has what keeps the log from being read, each with its remedy.
	faults []string
}

// inspect surveys a server. All that an administrator must mend comes in one fatal error.
func (s *Source) inspect(conn *client.Conn) (*survey, error) {
	v := &survey{flavor: flavorOf(conn), settings: map[string]string{}}
	if err := v.load(conn); err != nil {
		return nil, err
	}
	v.checkSettings(s.cfg.ServerID)
	if err := errors.Join(v.findEnd(conn, s.tables), v.checkTables(conn, s.tables, s.cfg.Snapshot), v.checkStreaming(conn)); err != nil {
		return nil, err
	}
	if len(v.faults) > 0 {
		return nil, source.Fatal(fmt.Errorf("mysql: cannot follow the binary log of %s:\n  %s", s.server.address, strings.Join(v.faults, "\n  ")))
	}
	return v, nil
}

func (v *survey) faultf(format string, args ...any) {
	v.faults = append(v.faults, fmt.Sprintf(format, args...))
}

func (v *survey) load(conn *client.Conn) error {
	rows, err := queryText(conn, `SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'binlog_row_image',
		'binlog_row_metadata', 'binlog_row_value_options', 'gtid_mode', 'server_id', 'server_uuid', 'lower_case_table_names')`)
	if err != nil {
		return err
	}
	for _, row := range rows {
		v.settings[row[0]] = row[1]
	}
	if rows, err = queryText(conn, "SELECT CURRENT_USER()"); err != nil {
		return err
	}
	account := rows[0][0]
	at := strings.LastIndexByte(account, '@')
	v.account = column.Quote(account[:max(at, 0)]) + "@" + column.Quote(account[at+1:])
	return nil
}

func (v *survey) checkSettings(serverID uint32) {
	if v.settings["log_bin"] != "ON" {
		v.faultf("log_bin is OFF; restart the server with --log-bin, or use mode %q", Poll)
	}
	for _, need := range []struct{ name, value string }{
		{"binlog_format", "ROW"}, {"binlog_row_image", "FULL"}, {"binlog_row_metadata", "FULL"}, {"binlog_row_value_options", ""},
	} {
		switch value, known := v.settings[need.name]; {
		case value == need.value:
		case !known:
			v.faultf("the server has no %s; use MySQL 8.0 or MariaDB 10.5 or later, or mode %q", need.name, Poll)
		case v.flavor == proto.MariaDBFlavor:
			v.faultf("%s is %s; run SET GLOBAL %[1]s = '%[3]s'; and put the same in the server's option file", need.name, value, need.value)
		default:
			v.faultf("%s is %s; run SET PERSIST %[1]s = '%[3]s';", need.name, value, need.value)
		}
	}
	if serverID != 0 && v.settings["server_id"] == strconv.FormatUint(uint64(serverID), 10) {
		v.faultf("server_id %d is the server's own; choose another, or leave it out", serverID)
	}
}

// findEnd finds the end of the log, and whether the server leaves a table's database out of it.
func (v *survey) findEnd(conn *client.Conn, tables []tableName) error {
	rows, err := queryText(conn, "SHOW MASTER STATUS")
	if errorCode(err) == proto.ER_PARSE_ERROR {
		rows, err = queryText(conn, "SHOW BINARY LOG STATUS") // its name since MySQL 8.4
	}
	if errorCode(err) == proto.ER_SPECIFIC_ACCESS_DENIED_ERROR {
		privilege := "REPLICATION CLIENT"
		if v.flavor == proto.MariaDBFlavor {
			privilege = "BINLOG MONITOR"
		}
		v.faultf("the user may not ask where the log ends; run GRANT %s ON *.* TO %s;", privilege, v.account)
		return nil
	}
	if err != nil || len(rows) == 0 { // no rows: the log is off
		return err
	}
	file, offset, only, ignored := rows[0][0], rows[0][1], rows[0][2], rows[0][3]
	for _, name := range tables {
		listed := func(list string) bool { return strings.Contains(","+list+",", ","+v.fold(name).database+",") }
		if only != "" && !listed(only) || only == "" && listed(ignored) {
			v.faultf("the log leaves out %s; restart the server with --binlog-do-db=%s, or with no such filter", name, name.database)
		}
	}
	v.end = logPlace{Flavor: v.flavor}
	switch {
	case v.flavor == proto.MariaDBFlavor:
		if rows, err = queryText(conn, "SELECT @@gtid_binlog_pos"); err == nil {
			v.end.GTIDs = rows[0][0]
		}
	case v.settings["gtid_mode"] == "ON":
		v.end.GTIDs = strings.ReplaceAll(rows[0][4], "\n", "")
	default:
		var n uint64
		n, err = strconv.ParseUint(offset, 10, 32)
		v.end.Server, v.end.File, v.end.Offset = v.settings["server_uuid"], file, uint32(n)
	}
	return err
}

// checkTables catches a mistyped name, which would otherwise just be silent. Only a snapshot
// and MariaDB's column types need a right to the table; without one the server does not tell.
func (v *survey) checkTables(conn *client.Conn, tables []tableName, snapshot bool) error {
	for _, name := range tables {
		switch _, err := queryText(conn, "SELECT 1 FROM "+name.quoted()+" LIMIT 0"); errorCode(err) {
		case proto.ER_NO_SUCH_TABLE, proto.ER_BAD_DB_ERROR:
			v.faultf("there is no table %s; check its spelling and letter case", name)
		case proto.ER_TABLEACCESS_DENIED_ERROR, proto.ER_DBACCESS_DENIED_ERROR:
			if snapshot || v.flavor == proto.MariaDBFlavor {
				v.faultf("the user may not read %s; run GRANT SELECT ON %s TO %s;", name, name.quoted(), v.account)
			}
		case 0:
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// checkStreaming looks for REPLICATION SLAVE, whose absence would otherwise pass for a wrong
// password. MySQL has a statement that needs just that; MariaDB can only list the grants.
func (v *survey) checkStreaming(conn *client.Conn) error {
	var granted bool
	if v.flavor == proto.MariaDBFlavor {
		rows, err := queryText(conn, "SHOW GRANTS") // lists the active role's too
		if err != nil {
			return err
		}
		for _, row := range rows {
			privileges, _, global := strings.Cut(row[0], " ON *.* ")
			granted = granted || global && (strings.Contains(privileges, "REPLICATION SLAVE,") ||
				strings.HasSuffix(privileges, "REPLICATION SLAVE") || strings.Contains(privileges, "ALL PRIVILEGES"))
		}
	} else {
		_, err := queryText(conn, "SHOW BINLOG EVENTS LIMIT 1") // LIMIT 0 would list the whole file
		if err != nil && errorCode(err) == 0 {
			return err
		}
		granted = errorCode(err) != proto.ER_SPECIFIC_ACCESS_DENIED_ERROR
	}
	if !granted {
		v.faultf("the user may not read the log; run GRANT REPLICATION SLAVE ON *.* TO %s;", v.account)
	}
	return nil
}

// fold returns name as the server compares it.
func (v *survey) fold(name tableName) tableName {
	if v.settings["lower_case_table_names"] == "0" {
		return name
	}
	return tableName{strings.ToLower(name.database), strings.ToLower(name.table)}
}
