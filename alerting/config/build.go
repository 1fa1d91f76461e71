package config

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

// A builder makes a job of a native document. It carries on past mistakes, with
// stand-ins for what it could not make, so that one run finds them all.
type builder struct {
	*Registry
	opts     Options
	job      *Job
	mistakes []error

	compiler
	sinkEntries map[string]sinkEntry
}

// A sinkEntry is what an action must know of its sink.
type sinkEntry struct {
	description          string
	lacksURL, speaksHTTP bool
}

func newBuilder(r *Registry, opts Options) *builder {
	return &builder{
		Registry: r,
		opts:     opts,
		job: &Job{
			Config: alerting.Config{
				Sources: map[string]source.Source{},
				Sinks:   map[string]sink.Sink{},
				Limits:  map[string]alerting.Limits{},
			},
			streams: map[string]string{},
		},
		compiler:    newCompiler(r.Functions),
		sinkEntries: map[string]sinkEntry{},
	}
}

func (b *builder) report(err error) {
	if err != nil {
		b.mistakes = append(b.mistakes, err)
	}
}

func (b *builder) build(doc *document.Node) {
	var spec jobSpec
	b.report(document.Decode(doc, &spec))
	cfg := &b.job.Config
	cfg.Capacity, cfg.DrainTimeout = spec.Capacity, spec.DrainTimeout

	var limits, rules []*document.Node
	for _, entry := range doc.Get("sinks").All() {
		b.addSink(entry)
		limits = append(limits, entry.Get("limits").As(entry.Key))
	}
	written := doc.Need("rules")
	for i := range spec.Rules {
		if rule, node := &spec.Rules[i], written.Children[i]; !rule.enabled() {
			b.job.Off++
		} else if node.Kind == document.Map {
			cfg.Rules, rules = append(cfg.Rules, b.rule(rule)), append(rules, node)
		}
	}
	unread := b.addSources(doc.Get("sources"), spec.Rules)
	b.chooseStore(spec.Store, namespaceOf(doc))

	// The engine counts only the rules that it was given, and has limits in a map of their own.
	asEngineSeesIt := doc.With(document.NewList(written.Place, "rules", rules...), document.NewMap(doc.Place, "limits", limits...))
	routes, err := dryRun(*cfg)
	b.report(asEngineSeesIt.Locate(err))
	b.job.Routes = routes
	b.describeRoutes(routes, rules)
	for _, name := range unread {
		delete(cfg.Sources, name)
	}
}

// dryRun returns what an engine makes of cfg.
func dryRun(cfg alerting.Config) ([]alerting.Route, error) {
	cfg.Store, cfg.Logger = memory.New(), slog.New(slog.DiscardHandler)
	defer cfg.Store.Close()
	engine, err := alerting.New(cfg)
	if err != nil {
		return nil, err
	}
	return engine.Routes(), nil
}

// addSources returns those that must not be opened: reading a source that no
// rule wants would acknowledge its events, and so lose them.
func (b *builder) addSources(entries *document.Node, rules []ruleSpec) (unread []string) {
	named, read := map[string]bool{}, map[string]bool{}
	for i := range rules {
		named[rules[i].From] = true
		read[rules[i].From] = read[rules[i].From] || rules[i].enabled()
	}
	for _, entry := range entries.All() {
		name := entry.Key
		b.job.Config.Sources[name] = standIn{}
		if !read[name] {
			unread = append(unread, name)
		}
		if !named[name] {
			b.warn(fmt.Sprintf("%s: no rule reads the source %q, so it is not opened", entry.Position(), name))
		}
		d, settings, err := b.sources.pick(entry, "source")
		if b.report(err); err != nil || named[name] && !read[name] {
			continue
		}
		if read[name] {
			b.job.streams[name] = settings.Get("stream").Value()
			b.job.Reads = append(b.job.Reads, Endpoint{Name: name, Description: describe(settings)})
		}
		if made, ok := construct(b, d, settings); ok {
			b.job.Config.Sources[name] = made
		}
	}
	return unread
}

func (b *builder) addSink(entry *document.Node) {
	name := entry.Key
	b.job.Config.Sinks[name] = standIn{}
	if written := entry.Get("limits"); written != nil {
		var limits alerting.Limits
		b.report(document.Decode(written, &limits))
		b.job.Config.Limits[name] = limits
	}
	d, settings, err := b.sinks.pick(entry, "sink", "limits")
	if b.report(err); err != nil {
		return
	}
	b.sinkEntries[name] = sinkEntry{
		description: describe(settings),
		lacksURL:    d.accepts("url") && settings.Get("url").Value() == "",
		speaksHTTP:  d.accepts("method"),
	}
	if d.accepts("allow_hosts") {
		settings = withAllowedHosts(settings, b.opts.AllowHosts)
	}
	if made, ok := construct(b, d, settings); ok {
		b.job.Config.Sinks[name] = made
	}
}

func withAllowedHosts(settings *document.Node, hosts []string) *document.Node {
	written := settings.Need("allow_hosts")
	if len(hosts) == 0 || written.Kind == document.Map {
		return settings
	}
	all := slices.Clone(written.Children)
	if written.Value() != "" {
		all = append(all, written)
	}
	for _, host := range hosts {
		all = append(all, document.NewText(document.Place{Origin: "--allow-host"}, "", host))
	}
	return settings.With(document.NewList(written.Place, "allow_hosts", all...))
}

// construct calls the constructor even after a mistake, as it may find others.
func construct[T any](b *builder, d driver[T], settings *document.Node) (made T, ok bool) {
	call, decodeErr := d.decode(settings)
	b.report(decodeErr)
	made, err := call()
	b.report(err)
	return made, err == nil
}

// pick returns the driver that entry names and its settings, given the keys that
// may stand beside it.
func (ds drivers[T]) pick(entry *document.Node, what string, beside ...string) (driver[T], *document.Node, error) {
	known := slices.Sorted(maps.Keys(ds))
	var settings *document.Node
	for _, child := range entry.Children {
		_, isDriver := ds[child.Key]
		switch {
		case entry.Kind != document.Map, slices.Contains(beside, child.Key):
		case !isDriver && len(entry.Children) > 1:
			return driver[T]{}, nil, child.Unknown("key", append(known, beside...))
		case !isDriver:
			return driver[T]{}, nil, child.Unknown("kind of "+what, known)
		case settings != nil:
			return driver[T]{}, nil, child.Errorf("a %s is of one kind, and this one is already %s", what, settings.Key)
		default:
			settings = child
		}
	}
	if settings == nil {
		return driver[T]{}, nil, entry.Errorf("must hold the kind of %s, one of %v, with its settings beneath", what, known)
	}
	if settings.Kind == document.Null {
		settings = document.NewMap(settings.Place, settings.Key)
	}
	return ds[settings.Key], settings, nil
}

// A standIn holds the name of a driver that was not made, for the engine's checks.
// No job is handed out with one.
type standIn struct {
	source.Source
}

func (standIn) Send(context.Context, sink.Notification) error { return nil }
