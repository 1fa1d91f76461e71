package canal

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/timetext"
)

// jobSettings are those that, in the environment, say that the job is a canal.
func jobSettings() []string {
	return []string{"MYSQL_DSN", "PULSAR_URL", "STREAM_INPUT", "STREAM_OUTPUT"}
}

func allSettings() []string {
	return append(jobSettings(), "LOG_LEVEL", "MYSQL_MODE", "MYSQL_EPOCH", "MYSQL_SERVER_ID", "MYSQL_SNAPSHOT", "PULSAR_TOKEN", "PULSAR_CA_FILE",
		"PUBLISH_DELETES", "SEVERITY_NAMES", "REDUNDANCY_ENABLED", "REDUNDANCY_PRIMARY_URL", "REDUNDANCY_LISTEN", "REDUNDANCY_TOKEN",
		"REDUNDANCY_POLL_PERIOD", "REDUNDANCY_FAILOVER_THRESHOLD", "REDUNDANCY_FALLBACK_THRESHOLD")
}

// settings gathers them from files and variables, and collects the mistakes in them.
type settings struct {
	in config.Input
	// home is where a setting that was left out belongs.
	home     *document.Node
	written  map[string]*document.Node
	mistakes []error
	warnings []string
}

// readSettings lets a later file override an earlier one, as Helm does, and a variable both.
func readSettings(in config.Input) *settings {
	s := &settings{in: in, written: map[string]*document.Node{}}
	for _, file := range in.Files {
		s.addFile(file)
	}
	for _, name := range allSettings() {
		s.set(name, in.Variable(name))
	}
	return s
}

func (s *settings) addFile(file *document.Node) {
	s.home = cmp.Or(file.Get("configData"), file)
	s.set("REDUNDANCY_ENABLED", cmp.Or(file.Get("redundancy").Get("enabled"), file.Get("redundancy.enabled")))
	for _, entry := range file.Children {
		switch {
		case entry.Key == "redundancy.enabled", entry.Kind == document.Null:
		case entry.Key == "configData":
			s.eachIn(entry, s.add)
		case entry.Key == "redundancy":
			s.eachIn(entry, func(n *document.Node) { s.ignoreUnless(n, "enabled") })
		case file.Has("configData") && !slices.Contains(allSettings(), entry.Key):
			s.ignoreUnless(entry, append(allSettings(), "redundancy")...) // the rest of a chart's values
		default:
			s.add(entry)
		}
	}
}

func (s *settings) eachIn(section *document.Node, do func(*document.Node)) {
	if section.Kind != document.Map {
		s.report(section.Errorf("must be %v, not %v", document.Map, section.Kind))
		return
	}
	for _, entry := range section.Children {
		do(entry)
	}
}

func (s *settings) ignoreUnless(entry *document.Node, known ...string) {
	if !slices.Contains(known, entry.Key) {
		s.warnings = append(s.warnings, entry.AtKey().Errorf("is ignored%s", check.Suggest(entry.Key, slices.Values(known))).Error())
	}
}

func (s *settings) add(entry *document.Node) {
	if slices.Contains(allSettings(), entry.Key) {
		s.set(entry.Key, entry)
	} else {
		s.report(entry.Unknown("setting", allSettings()))
	}
}

// set passes over a blank value, which is how a chart leaves one out.
func (s *settings) set(name string, n *document.Node) {
	if n != nil && (n.Kind == document.Map || n.Kind == document.List || strings.TrimSpace(n.Value()) != "") {
		s.written[name] = n
	}
}

func (s *settings) report(err error) {
	if err != nil {
		s.mistakes = append(s.mistakes, err)
	}
}

// required returns a stand-in if the setting was left out, so that its lack is told once.
func (s *settings) required(name, example string) *document.Node {
	if n := s.written[name]; n != nil {
		return n
	}
	at := document.Place{Origin: name}
	if s.home != nil {
		at = s.home.Need(name).Place
	}
	s.report(at.Errorf("is required, such as %s", example))
	return document.NewText(at, name, example)
}

// decode returns a setting that steers the translation, with no Node if it is left out or mistaken.
func decode[T any](s *settings, name string) (value document.Located[T]) {
	if s.written[name] == nil {
		return value
	}
	expanded, err := s.in.Expand(s.written[name])
	if err == nil {
		err = document.Decode(expanded, &value)
	}
	if s.report(err); err != nil {
		return document.Located[T]{}
	}
	return value
}

// A period is a whole number of seconds, or has a unit.
type period time.Duration

func (p *period) UnmarshalText(written []byte) error {
	text := strings.TrimSpace(string(written))
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	d, ok := timetext.Duration(text)
	if *p = period(d); !ok || d <= 0 {
		return errors.New("must be a whole number of seconds above 0, or a duration such as 500ms")
	}
	return nil
}
