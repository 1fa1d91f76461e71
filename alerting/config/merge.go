package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
)

// maxInSection bounds each section that is joined. A rule takes about 5 KB to load.
const maxInSection = 250_000

func joinedSections() []string {
	return []string{"sources", "streams", "statements", "sinks", "rules", "silences"}
}

func checkCounts(job *document.Node) error {
	var errs []error
	for _, key := range joinedSections() {
		if entries := job.Get(key).All(); len(entries) > maxInSection {
			errs = append(errs, entries[maxInSection].Errorf("the job has %d %s, over the limit of %d", len(entries), key, maxInSection))
		}
	}
	return errors.Join(errs...)
}

// A merger makes one job of several native documents.
type merger struct{ job *document.Node }

// add joins file's sources, streams, statements, sinks, rules and silences to the job's.
// Any other setting may be made once, except that those of a translated file are only defaults.
func (m *merger) add(file *document.Node, translated bool) error {
	if m.job == nil {
		m.job = document.NewMap(file.Place, "")
	}
	var errs []error
	for _, section := range file.Children {
		earlier := m.job.Get(section.Key)
		switch {
		case strings.HasPrefix(section.Key, "x-"): // a place to keep anchors
		case !document.Accepts[jobSpec](section.Key):
			errs = append(errs, section.Unknown("key", nativeKeys()))
		case earlier == nil:
			m.job = m.job.With(section)
		case section.Kind == document.Null:
		case slices.Contains(joinedSections(), section.Key):
			joined, err := join(earlier, section)
			m.job, errs = m.job.With(joined), append(errs, err)
		case !translated:
			errs = append(errs, conflict(earlier, section))
		}
	}
	return errors.Join(errs...)
}

func join(earlier, later *document.Node) (*document.Node, error) {
	if later.Kind != earlier.Kind {
		return earlier, later.Errorf("is %v here but %v at %s", later.Kind, earlier.Kind, earlier.Position())
	}
	joined, named := earlier.With(), map[string]*document.Node{}
	for _, entry := range earlier.Children {
		named[entry.Key] = entry
	}
	var errs []error
	for _, entry := range later.Children {
		if twin := named[entry.Key]; twin != nil && later.Kind == document.Map {
			errs = append(errs, conflict(twin, entry))
		} else {
			joined.Children = append(joined.Children, entry)
		}
	}
	return joined, errors.Join(errs...)
}

func conflict(earlier, later *document.Node) error {
	return later.AtKey().Errorf("%q is already set at %s", later.Key, earlier.AtKey().Position())
}
