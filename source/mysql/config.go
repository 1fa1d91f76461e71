package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/tlsconf"
	"github.com/tocsin/tocsin/source/mysql/internal/column"
)

// TLS names a CAFile, a client's CertFile and KeyFile, and the ServerName to expect.
type TLS = tlsconf.Client

// A Mode is a way to learn of changes.
type Mode string

const (
	// Binlog follows the server's binary log, as a replica does.
	Binlog Mode = "binlog"
	// Poll queries the tables for rows whose ChangedAt column has moved on.
	Poll Mode = "poll"
)

// Config describes a [Source].
type Config struct {
	// DSN is "user:password@tcp(host:port)/database" or "mysql://user:password@host:port/database".
	DSN string `yaml:"dsn,omitempty" validate:"required"`
	// TLS, if set, encrypts the connection, as "?tls=true" in the DSN does.
	TLS *TLS `yaml:"tls,omitempty"`
	// Tables are named "database.table", or "table" for one in the DSN's database.
	Tables []string `yaml:"tables,omitempty" validate:"required,min=1"`
	// Mode is Binlog by default.
	Mode Mode `yaml:"mode,omitempty" validate:"omitempty,oneof=binlog poll"`
	// Snapshot hands out the rows that exist at the first start, ahead of any change.
	Snapshot bool `yaml:"snapshot,omitempty"`

	// Deletes hands out deleted rows too.
	Deletes bool `yaml:"deletes,omitempty"`
	// Before adds the row as it was to each update.
	Before bool `yaml:"before,omitempty"`
	// ServerID tells this reader from the server's other replicas. By default each
	// connection draws one at random.
	ServerID uint32 `yaml:"server_id,omitempty" file:"positive"`
	// Heartbeat is how often an idle server is to show that it is there; 5s by default.
	// A connection that is silent for three times as long is replaced.
	Heartbeat time.Duration `yaml:"heartbeat,omitempty" validate:"omitempty,gte=100ms,lte=1h" file:"positive"`
	// SkipLost goes on from the end of the log if the server no longer has the saved
	// position, and so gives up the changes between. By default the source stops.
	SkipLost bool `yaml:"skip_lost,omitempty"`

	// ChangedAt names the column that holds the time of a row's last change. Poll needs it.
	ChangedAt string `yaml:"changed_at,omitempty"`
	// Epoch is what ChangedAt counts since 1970, if it is a number: "s", "ms", "us" or "ns".
	Epoch string `yaml:"epoch,omitempty" validate:"omitempty,oneof=s ms us ns"`
	// Interval is the pause between polls; 1s by default.
	Interval time.Duration `yaml:"interval,omitempty" validate:"omitempty,gte=10ms,lte=1h" file:"positive"`
	// Margin is how long after its ChangedAt a row may be committed and still be found; 10s by default.
	Margin time.Duration `yaml:"margin,omitempty" validate:"gte=0s,lte=24h" file:"positive"`
}

const defaultHeartbeat = 5 * time.Second

// New returns a source. It does not connect.
func New(cfg Config) (*Source, error) {
	cfg.Mode = cmp.Or(cfg.Mode, Binlog)
	cfg.Heartbeat = cmp.Or(cfg.Heartbeat, defaultHeartbeat)
	if cfg.Mode == Poll {
		cfg.Interval, cfg.Margin = cmp.Or(cfg.Interval, defaultInterval), cmp.Or(cfg.Margin, defaultMargin)
	}
	s := &Source{cfg: cfg}
	errs := []error{check.Struct(cfg), cfg.checkMode()}
	var err error
	if s.server, err = parseDSN(cfg.DSN, cfg.TLS); err == nil {
		s.tables, err = parseTables(cfg.Tables, s.server.database)
		errs = append(errs, err)
	} else if cfg.DSN != "" {
		errs = append(errs, &check.FieldError{Field: "dsn", Err: err})
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

// checkMode refuses the settings that the chosen mode would ignore.
func (c *Config) checkMode() error {
	var errs []error
	only := func(mode Mode, field string, set bool) {
		if set && c.Mode != mode {
			errs = append(errs, check.Fieldf(field, "needs mode %q", mode))
		}
	}
	only(Binlog, "deletes", c.Deletes)
	only(Binlog, "before", c.Before)
	only(Binlog, "server_id", c.ServerID != 0)
	only(Binlog, "skip_lost", c.SkipLost)
	only(Poll, "changed_at", c.ChangedAt != "")
	only(Poll, "epoch", c.Epoch != "")
	only(Poll, "interval", c.Interval != 0)
	only(Poll, "margin", c.Margin != 0)
	if c.Mode == Poll && c.ChangedAt == "" {
		errs = append(errs, check.Fieldf("changed_at", "is required in mode %q", Poll))
	}
	return errors.Join(errs...)
}

type tableName struct{ database, table string }

func (n tableName) String() string { return n.database + "." + n.table }

// quoted is the name as a statement spells it.
func (n tableName) quoted() string { return column.Quote(n.database, n.table) }

func parseTables(names []string, database string) ([]tableName, error) {
	var tables []tableName
	var errs []error
	for i, text := range names {
		field, name := fmt.Sprintf("tables[%d]", i), tableName{database, text}
		if database, table, ok := strings.Cut(text, "."); ok {
			name = tableName{database, table}
		}
		switch {
		case name.table == "":
			errs = append(errs, check.Fieldf(field, "names no table"))
		case name.database == "":
			errs = append(errs, check.Fieldf(field, "names no database, and nor does the DSN; write \"database.%s\"", name.table))
		case slices.Contains(tables, name):
			errs = append(errs, check.Fieldf(field, "names %s a second time", name))
		}
		tables = append(tables, name)
	}
	return tables, errors.Join(errs...)
}
