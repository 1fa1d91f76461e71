package mysql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql/internal/column"
)

// A clock is a changed-at column, read as ticks since 1970.
type clock struct {
	column  string // quoted
	sqlType string
	tick    time.Duration
	numeric bool
}

// newClock finds the column among the rows of SHOW COLUMNS.
func newClock(cfg *Config, columns [][]string) (clock, error) {
	i := slices.IndexFunc(columns, func(c []string) bool { return strings.EqualFold(c[0], cfg.ChangedAt) })
	if i < 0 {
		return clock{}, fmt.Errorf("changed_at names %q, and there is no such column", cfg.ChangedAt)
	}
	c := clock{column: column.Quote(columns[i][0]), sqlType: columns[i][1], tick: time.Microsecond}
	if end := strings.IndexAny(c.sqlType, "( "); end >= 0 {
		c.sqlType = c.sqlType[:end]
	}
	switch c.sqlType {
	case "datetime", "timestamp":
		if cfg.Epoch != "" {
			return c, fmt.Errorf("%s is a %s, so leave out epoch", c.column, c.sqlType)
		}
		return c, nil
	case "int", "bigint", "decimal", "double":
		if cfg.Epoch == "" {
			return c, fmt.Errorf("%s is a number; say what it counts with epoch: s, ms, us or ns", c.column)
		}
		var err error
		c.tick, err = time.ParseDuration("1" + cfg.Epoch)
		c.numeric = true
		return c, err
	}
	return c, fmt.Errorf("%s is a %s; changed_at needs a DATETIME, a TIMESTAMP or a number since 1970", c.column, c.sqlType)
}

func (c clock) String() string { return c.column + " " + c.tick.String() }

// ticksIn is a margin and one second more, as a column may round its times to seconds.
func (c clock) ticksIn(margin time.Duration) int64 {
	return int64((margin + time.Second + c.tick - 1) / c.tick)
}

func (c clock) time(ticks int64) time.Time {
	perSecond := int64(time.Second / c.tick)
	return time.Unix(ticks/perSecond, ticks%perSecond*int64(c.tick)).UTC()
}

// ticks converts an SQL expression of the column's type. A zero date gives NULL.
func (c clock) ticks(expression string) string {
	if c.numeric {
		return "CAST(FLOOR(" + expression + ") AS SIGNED)"
	}
	return "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', " + expression + ")"
}

// since is a WHERE clause that an index on the column can serve.
func (c clock) since(ticks int64) string {
	if c.numeric {
		return fmt.Sprintf(" WHERE %s >= %d", c.column, ticks)
	}
	return fmt.Sprintf(" WHERE %s >= '%s'", c.column, c.time(ticks).Format("2006-01-02 15:04:05.000000"))
}

// newest returns the latest time in a table, or zero. It leaves out those in the
// future, as one such row would otherwise hide every change until then.
func (c clock) newest(conn *client.Conn, name tableName) (int64, error) {
	now := "NOW(6)"
	switch {
	case c.numeric:
		now = fmt.Sprintf("FLOOR(UNIX_TIMESTAMP(NOW(6)) * %d)", time.Second/c.tick)
	case c.sqlType == "datetime": // it may be in UTC or in the server's zone
		now = "LEAST(NOW(6), COALESCE(CONVERT_TZ(NOW(6), '+00:00', @@global.time_zone), NOW(6)))"
	}
	rows, err := queryText(conn, fmt.Sprintf("SELECT COALESCE(%s, 0) FROM %s WHERE %s <= %s",
		c.ticks("MAX("+c.column+")"), name.quoted(), c.column, now))
	if err != nil {
		return 0, err
	}
	ticks, err := strconv.ParseInt(rows[0][0], 10, 64)
	// A date since 2001 that is read in too small a unit falls in 1970, and the margin would be far too wide.
	if c.numeric && ticks > 1e9 && c.time(ticks).Year() == 1970 {
		return 0, source.Fatal(fmt.Errorf("the newest %s is %d, which in that unit is in 1970; check epoch", c.column, ticks))
	}
	return ticks, err
}
