// Package canal renders a row change from package source/mysql in the JSON schema
// of Oracle's Event Canal.
//
// Every column is published, in the table's order. A value that cannot be converted
// goes out as it is, so that no row is refused for what it holds.
package canal

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
)

// Config adapts the schema to a table. The zero value suits the standard one.
type Config struct {
	// Severities names levels by their numbers, in addition to or in place of
	// 0 Normal, 1 Unknown, 2 Info, 3 Minor, 4 Major and 5 Critical.
	Severities map[string]string `yaml:"severities,omitempty"`
	// Times, JSON and Geometries are custom columns to convert as LastChanged, Details
	// and GeoLocation are. A column whose own type says so needs no listing.
	Times      []string `yaml:"times,omitempty"`
	JSON       []string `yaml:"json,omitempty"`
	Geometries []string `yaml:"geometries,omitempty"`
}

// A Template is a template.Templater.
type Template struct {
	op, at, row event.Path
	converters  map[string]converter
}

// A converter appends the JSON for a column's value.
type converter func(dst []byte, v event.Value) []byte

// New returns the template.
func New(cfg Config) (*Template, error) {
	names, err := newSeverities(cfg.Severities)
	errs := []error{err}
	t := &Template{
		op: event.MustPath("op"), at: event.MustPath("at"), row: event.MustPath("row"),
		converters: map[string]converter{
			"Severity":      names.appendName,
			"FirstReported": appendTime, "LastReported": appendTime, "LastChanged": appendTime,
			"Details":     appendDocument,
			"GeoLocation": appendGeometry, "GeoPath": appendGeometry,
		},
	}
	listedIn := map[string]string{}
	add := func(field string, columns []string, convert converter) {
		for _, column := range columns {
			column = strings.TrimSpace(column)
			if other, listed := listedIn[column]; listed && other != field {
				errs = append(errs, check.Fieldf(field, "lists %q, which is among the %s too", column, other))
			}
			listedIn[column], t.converters[column] = field, convert
		}
	}
	add("times", cfg.Times, appendTime)
	add("json", cfg.JSON, appendDocument)
	add("geometries", cfg.Geometries, appendGeometry)
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return t, nil
}

var errNoRow = errors.New(`the event is not a row change: it has no object named "row"`)

// Render appends the message for a row change. That of a deleted row has "_deleted": true.
func (t *Template) Render(dst []byte, e *event.Event) ([]byte, error) {
	row := e.Get(t.row)
	if row.Kind() != event.Object {
		return dst, errNoRow
	}
	dst = appendTime(append(dst, `{"@timestamp":`...), e.Get(t.at))
	dst = append(dst, `,"_domain":"fault","_type":"event","_version":"5.0.0"`...)
	if e.Get(t.op).Text() == "delete" {
		dst = append(dst, `,"_deleted":true`...)
	}
	dst = append(dst, `,"event":{`...)
	first := len(dst)
	for column, value := range e.Children(row) {
		if len(dst) > first {
			dst = append(dst, ',')
		}
		dst = append(event.AppendQuoted(dst, column), ':')
		if convert, ok := t.converters[column]; ok {
			dst = convert(dst, value)
		} else {
			dst = value.AppendJSON(dst)
		}
	}
	return append(dst, "}}"...), nil
}

// String names the template.
func (*Template) String() string { return "canal" }

// severities holds the levels' names by their numbers in decimal.
type severities map[string]string

func newSeverities(own map[string]string) (severities, error) {
	names := severities{"0": "Normal", "1": "Unknown", "2": "Info", "3": "Minor", "4": "Major", "5": "Critical"}
	var errs []error
	for _, written := range slices.Sorted(maps.Keys(own)) {
		level, err := strconv.Atoi(written)
		if err != nil {
			errs = append(errs, check.Fieldf("severities", "has the level %q, which is not a whole number", written))
		} else if own[written] == "" {
			errs = append(errs, check.Fieldf("severities", "has no name for level %d", level))
		}
		names[strconv.Itoa(level)] = own[written]
	}
	return names, errors.Join(errs...)
}

// appendName writes a level that has no name as text too, so that the field keeps one type.
func (s severities) appendName(dst []byte, v event.Value) []byte {
	if name, ok := s[v.Text()]; ok {
		return event.AppendQuoted(dst, name)
	}
	if v.Kind() == event.Number {
		return event.AppendQuoted(dst, v.Text())
	}
	return v.AppendJSON(dst)
}
