// Package canal reads the settings of Oracle's Event Canal, from the environment
// or from a file of chart values, as a job that publishes a table's changes to Pulsar.
//
// The registry needs a source named "mysql", a sink named "pulsar", and package
// template/canal as the template named "canal".
package canal

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/document"
)

const (
	sourceName = "events"
	sinkName   = "topic"
	// century stands for no limit, where the native format wants a duration.
	century = "36500d"
)

// Format returns the format, for [config.Registry.Formats].
func Format() config.Format {
	return config.Format{Name: "Event Canal", Keys: append([]string{"configData"}, allSettings()...), Translate: translate}
}

func translate(in config.Input) (config.Translation, error) {
	isSet := func(name string) bool { return in.Variable(name) != nil }
	// Beside another format's variables, these may well be meant for some other program.
	if len(in.Files) == 0 && (len(in.Variables) > 0 || !slices.ContainsFunc(jobSettings(), isSet)) {
		return config.Translation{}, nil
	}
	s, at := readSettings(in), document.Place{Origin: "the environment"}
	if s.home != nil {
		at = s.home.Place
	}
	native := document.NewMap(at, "",
		s.written["LOG_LEVEL"].As("log_level"),
		document.NewMap(at, "sources", document.NewMap(at, sourceName, s.source(at))),
		document.NewMap(at, "sinks", document.NewMap(at, sinkName, s.sink(at))),
		document.NewList(at, "rules", s.rule(at)),
		document.NewMap(at, "capacity", document.NewText(at, "dead_for", century)),
		s.redundancy(at),
	)
	return config.Translation{Native: native, Warnings: s.warnings}, errors.Join(s.mistakes...)
}

func (s *settings) source(at document.Place) *document.Node {
	var changedAt *document.Node
	if mode := decode[string](s, "MYSQL_MODE"); mode.Value == "poll" {
		changedAt = document.NewText(mode.Node.Place, "changed_at", "LastChanged")
	}
	return document.NewMap(at, "mysql",
		s.required("MYSQL_DSN", "user:password@tcp(db.example:3306)/").As("dsn"),
		s.tables(at),
		s.written["MYSQL_MODE"].As("mode"), changedAt, s.written["MYSQL_EPOCH"].As("epoch"),
		s.written["MYSQL_SERVER_ID"].As("server_id"),
		s.written["MYSQL_SNAPSHOT"].As("snapshot"),
		s.written["PUBLISH_DELETES"].As("deletes"),
	)
}

func (s *settings) tables(at document.Place) *document.Node {
	database := "Event"
	if input := decode[string](s, "STREAM_INPUT"); input.Node != nil {
		at = input.Node.Place
		path, isLocal := strings.CutPrefix(strings.TrimSpace(input.Value), "mysql:///")
		name, err := url.PathUnescape(strings.TrimSuffix(path, "/"))
		if !isLocal || err != nil || name == "" || strings.ContainsAny(name, "/.?#*") {
			s.report(at.Errorf("must be mysql:///DATABASE, such as mysql:///Event; the server is set by MYSQL_DSN"))
		} else {
			database = name
		}
	}
	return config.Literal(document.NewList(at, "tables", document.NewText(at, "0", database+".Events")))
}

func (s *settings) sink(at document.Place) *document.Node {
	var tls *document.Node
	if ca := s.written["PULSAR_CA_FILE"]; ca != nil {
		tls = document.NewMap(ca.Place, "tls", ca.As("ca_file"))
	}
	return document.NewMap(at, "pulsar",
		s.required("PULSAR_URL", "pulsar://broker.example:6650").As("url"),
		cmp.Or(s.written["STREAM_OUTPUT"].As("topic"), document.NewText(at, "topic", "persistent://assure1/event/canal")),
		s.written["PULSAR_TOKEN"].As("token"), tls,
	)
}

func (s *settings) rule(at document.Place) *document.Node {
	return document.NewMap(at, "0",
		document.NewText(at, "name", "canal"),
		document.NewText(at, "from", sourceName),
		document.NewList(at, "send", document.NewMap(at, "0",
			document.NewText(at, "to", sinkName),
			document.NewMap(at, "template", document.NewMap(at, "canal", s.severities())),
			document.NewText(at, "order_by", "row.EventID"),
			// A row that waits holds up its later versions, so it is tried often.
			document.NewMap(at, "retry", document.NewText(at, "for", century), document.NewText(at, "max_wait", "5s")),
		)),
	)
}

// severities takes a mapping, or text such as "4=Warning,6=Fatal".
func (s *settings) severities() *document.Node {
	const name = "SEVERITY_NAMES"
	if written := s.written[name]; written == nil || written.Kind == document.Map {
		return written.As("severities")
	}
	list := decode[string](s, name)
	if list.Node == nil {
		return nil
	}
	at := list.Node.Place
	table := document.NewMap(at, "severities")
	for pair := range strings.SplitSeq(list.Value, ",") {
		level, label, _ := strings.Cut(pair, "=")
		level, label = strings.TrimSpace(level), strings.TrimSpace(label)
		if _, err := strconv.Atoi(level); err != nil || label == "" || strings.Contains(label, "=") || table.Has(level) {
			s.report(at.Errorf("must name each level once, as in 4=Warning,6=Fatal"))
			return nil
		}
		table = table.With(document.NewText(at, level, label))
	}
	return config.Literal(table)
}

// redundancy checks the settings even while it is off, so that switching it on holds no surprise.
func (s *settings) redundancy(at document.Place) *document.Node {
	enabled, primary := decode[bool](s, "REDUNDANCY_ENABLED"), s.written["REDUNDANCY_PRIMARY_URL"]
	pollPeriod := decode[period](s, "REDUNDANCY_POLL_PERIOD").Or(period(5 * time.Second))
	section := document.NewMap(at, "redundancy",
		primary.As("primary_url"),
		s.written["REDUNDANCY_LISTEN"].As("listen"),
		s.written["REDUNDANCY_TOKEN"].As("token"),
		document.NewText(at, "poll_period", time.Duration(pollPeriod).String()),
		document.NewInt(at, "failover_threshold", s.threshold("REDUNDANCY_FAILOVER_THRESHOLD", 4)),
		document.NewInt(at, "fallback_threshold", s.threshold("REDUNDANCY_FALLBACK_THRESHOLD", 1)),
	)
	if !enabled.Value && primary == nil {
		return nil
	}
	if !enabled.Or(true) {
		s.warnings = append(s.warnings, enabled.Node.Errorf("is overruled by REDUNDANCY_PRIMARY_URL, which makes this a secondary").Error())
	}
	return section
}

func (s *settings) threshold(name string, fallback int) int {
	polls := decode[int](s, name)
	if polls.Or(fallback) < 1 {
		s.report(polls.Node.Errorf("must be at least 1"))
		return fallback
	}
	return polls.Or(fallback)
}
