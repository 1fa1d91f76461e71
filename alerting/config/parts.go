package config

import (
	"crypto/sha256"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
)

// The kinds of part that a job has.
const (
	sourcePart     = "source"
	sinkPart       = "sink"
	streamPart     = "stream"
	rulePart       = "rule"
	statementsPart = "statements"
	settingPart    = "setting"
)

// A part is what a reload can add, change or remove by itself.
type part struct{ kind, name string }

// A fingerprint stands for the effective settings of a part.
type fingerprint [sha256.Size]byte

// fingerprintOf is for settings in which the order of keys counts, as in a body.
func (b *builder) fingerprintOf(nodes ...*document.Node) fingerprint {
	text := b.scratch[:0]
	for _, n := range nodes {
		if n != nil {
			text = n.AppendJSON(text)
		}
		text = append(text, '\n')
	}
	b.scratch = text
	return sha256.Sum256(text)
}

// driverPrint is for a driver's settings, and includes the files that they name.
func (b *builder) driverPrint(settings *document.Node, beside ...string) fingerprint {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q", beside)
	writeSettings(sum, settings, func(path string) { b.job.files.copyTo(sum, path) })
	return fingerprint(sum.Sum(nil))
}

// writeSettings writes the same for settings that differ only in order and quoting.
// It calls namesFile with the value of each key that ends in _file.
func writeSettings(w io.Writer, n *document.Node, namesFile func(path string)) {
	fmt.Fprintf(w, "%q%q{", n.Key, n.Text)
	if strings.HasSuffix(n.Key, "_file") && n.Value() != "" {
		namesFile(n.Text)
	}
	children := n.Children
	if n.Kind == document.Map {
		children = slices.SortedFunc(slices.Values(children), func(a, b *document.Node) int { return strings.Compare(a.Key, b.Key) })
	}
	for _, child := range children {
		writeSettings(w, child, namesFile)
	}
	fmt.Fprint(w, "}")
}

// keeps notes a part's settings, and reports whether the running job has the same.
func (b *builder) keeps(p part, settings fingerprint) bool {
	b.job.parts[p] = settings
	return b.running.parts[p] == settings
}

// noteParts notes those that are made anew by every load.
func (b *builder) noteParts(doc *document.Node, rules []*document.Node) {
	job, routes, whole := b.job, b.job.Routes, sha256.New()
	for _, rule := range doc.Get("rules").All() {
		settings := b.fingerprintOf(rule)
		if whole.Write(settings[:]); len(rules) == 0 || rule != rules[0] { // it is switched off
			continue
		}
		actions := len(rule.Get("send").All())
		if actions == 0 || actions > len(routes) { // after a mistake
			break
		}
		p := part{rulePart, routes[0].Rule}
		if twin, ok := job.parts[p]; ok { // rules with no name may share one
			settings = sha256.Sum256(append(twin[:], settings[:]...))
		}
		job.parts[p], routes, rules = settings, routes[actions:], rules[1:]
	}
	streams := doc.Get("streams").ByKey()
	for _, s := range job.Config.Streams {
		job.parts[part{streamPart, s.Name}] = b.fingerprintOf(streams[s.Name])
	}
	for _, entry := range doc.Get("sinks").All() {
		if limits := entry.Get("limits"); limits != nil {
			job.parts[part{settingPart, "sinks." + entry.Key + ".limits"}] = b.fingerprintOf(limits)
		}
	}
	for _, key := range []string{"silences", "capacity", "drain_timeout", "log_level"} {
		job.parts[part{settingPart, key}] = b.fingerprintOf(doc.Get(key))
	}
	if job.Served != nil {
		job.parts[part{settingPart, "file"}] = b.fingerprintOf(job.Served.File)
	}
	rest := b.fingerprintOf(doc.With(document.NewList(doc.Place, "rules")))
	whole.Write(rest[:])
	job.whole = fingerprint(whole.Sum(nil))
}

// identifiable returns a driver that an engine can tell is the same at a reload:
// the driver itself, or a pointer to it, which has the same methods.
func identifiable[T any](driver T) T {
	value := reflect.ValueOf(driver)
	if !value.IsValid() || value.Comparable() {
		return driver
	}
	pointer := reflect.New(value.Type())
	pointer.Elem().Set(value)
	return pointer.Interface().(T)
}

// closeUnlessIn closes the drivers that others does not have. They were never
// used, so there is nothing for an error to tell of.
func closeUnlessIn[T comparable](drivers, others map[string]T) {
	for name, driver := range drivers {
		if c, ok := any(driver).(io.Closer); ok && driver != others[name] {
			_ = c.Close()
		}
	}
}

// discard closes the drivers that were made for j, and not taken from running.
func (j *Job) discard(running *Job) {
	closeUnlessIn(j.Config.Sources, running.Config.Sources)
	closeUnlessIn(j.Config.Sinks, running.Config.Sinks)
}
