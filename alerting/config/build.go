package config

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

// A builder makes a job of a native document. It carries on past mistakes, with
// stand-ins for what it could not make, so that one run finds them all.
type builder struct {
	*Registry
	opts      Options
	variables variables
	job       *Job
	mistakes  []error
	// running is the job whose unchanged drivers are taken over, or else an empty one.
	running *Job
	// newTrial returns the trial of a source that is made anew, which may be nil.
	newTrial func(source string) *trial

	compiler
	sinkEntries map[string]sinkEntry
	// into holds the streams that each source's events go into.
	into map[string][]string
	// statementSettings are all that the program was compiled from.
	statementSettings *document.Node
	// scratch holds the JSON of one node at a time.
	scratch []byte
}

// A sinkEntry is what an action must know of its sink.
type sinkEntry struct {
	description string
	lacksURL    bool
}

func newBuilder(r *Registry, from *recipe) *builder {
	return &builder{
		Registry:  r,
		opts:      from.opts,
		variables: newVariables(from.opts.Environ),
		job: &Job{
			Config: alerting.Config{
				Sources:   map[string]source.Source{},
				Sinks:     map[string]sink.Sink{},
				Limits:    map[string]alerting.Limits{},
				Variables: map[string]string{},
			},
			parts:  map[part]fingerprint{},
			trials: map[string]*trial{},
			files:  newFileSet(),
			recipe: from,
		},
		running:     new(Job),
		newTrial:    func(string) *trial { return nil },
		compiler:    newCompiler(r.Functions),
		into:        map[string][]string{},
		sinkEntries: map[string]sinkEntry{},
	}
}

// succeed makes the job one that is to take the place of another. With an alarm,
// its new sources are on trial.
func (b *builder) succeed(running *Job, alarm chan<- struct{}) {
	if !running.IsIdle() {
		b.running = running
	}
	if before := running.recipe; alarm != nil {
		b.newTrial = func(source string) *trial { return &trial{name: source, before: before, alarm: alarm} }
	}
}

func (b *builder) report(err error) {
	if err != nil {
		b.mistakes = append(b.mistakes, err)
	}
}

func (b *builder) build(doc *document.Node) {
	if err := checkCounts(doc); err != nil {
		b.report(err)
		return
	}
	var spec jobSpec
	b.report(document.Decode(doc, &spec))
	cfg := &b.job.Config
	cfg.Capacity, cfg.Functions = spec.Capacity, b.Functions
	if spec.DrainTimeout != nil {
		cfg.DrainTimeout = cmp.Or(*spec.DrainTimeout, time.Nanosecond) // the engine takes zero for its default
	}
	b.job.Redundancy, b.job.LogLevel = b.redundancy(spec.Redundancy), slog.Level(spec.LogLevel)

	if !slices.ContainsFunc(spec.Rules, func(r ruleSpec) bool { return r.enabled() }) {
		b.running = new(Job) // whose engine may be stopped, which closes its drivers
	}

	b.keepHidden(doc.Get("sinks"), shortestSetting)
	b.keepHidden(doc.Get("statements"), shortestSetting)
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
	silences := b.addSilences(&spec, doc.Get("silences"))
	b.findStreams(doc.Get("sources"))
	program := b.withRows(b.compileStatements(&spec, doc), doc)
	b.checkInto(doc, rules, program)
	feeds := b.feedsOf(doc, program)
	wanted, ns := demandOf(&spec, feeds), namespaceOf(doc, feeds)
	if b.job.Served != nil { // its store must be found again with another job, or with none
		ns, wanted[allStatements] = namespace{}, program != nil
		for name := range b.into {
			wanted[name] = true
		}
	}
	b.addSources(doc.Get("sources"), wanted)
	streams := b.addStreams(&spec, doc, wanted, program)
	cfg.Statements = program
	b.chooseStore(spec.Store, ns)

	// The engine counts only what it was given, and has streams in a list and limits in a map of their own.
	asEngineSeesIt := doc.With(
		document.NewList(written.Place, "rules", rules...),
		document.NewList(doc.Place, "streams", streams...),
		document.NewList(doc.Place, "silences", silences...),
		document.NewMap(doc.Place, "limits", limits...),
	)
	routes, err := alerting.Validate(*cfg)
	b.report(asEngineSeesIt.Locate(err))
	b.job.Routes = routes
	b.describeRoutes(routes, rules)

	// Reading a source that no rule wants would acknowledge its events, and so lose them.
	unread := maps.Clone(cfg.Sources)
	maps.DeleteFunc(cfg.Sources, func(name string, _ source.Source) bool { return !wanted[name] })
	closeUnlessIn(unread, cfg.Sources)
	cfg.Streams = slices.DeleteFunc(cfg.Streams, func(s alerting.Stream) bool { return !wanted[s.Name] })
	b.keepStatementsIfWanted(doc.Get("statements"), wanted)
	b.noteParts(doc, rules)
}

func (b *builder) addSink(entry *document.Node) {
	name := entry.Key
	b.job.Config.Sinks[name] = standInSink{}
	if written := entry.Get("limits"); written != nil {
		var limits alerting.Limits
		b.report(document.Decode(written, &limits))
		b.job.Config.Limits[name] = limits
	}
	d, settings, err := b.sinks.pick(entry, "sink", "limits")
	if b.report(err); err != nil {
		return
	}
	b.checkNoTemplate(settings, false)
	settings = b.withHome(settings)
	b.sinkEntries[name] = sinkEntry{
		description: describe(settings),
		lacksURL:    d.accepts("method") && d.accepts("url") && settings.Get("url").Value() == "",
	}
	b.job.Config.Sinks[name] = standInSink{HTTP: d.accepts("method")}
	if d.accepts("allow_hosts") {
		settings = withAllowedHosts(settings, b.opts.AllowHosts)
	}
	if b.keeps(part{sinkPart, name}, b.driverPrint(settings)) {
		b.job.Config.Sinks[name] = b.running.Config.Sinks[name]
	} else if made, ok := construct(b, d, settings); ok {
		b.job.Config.Sinks[name] = identifiable(made)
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
	streams []string
}

func (s standIn) Streams() []string { return s.streams }

type standInSink sink.Traits

func (s standInSink) Traits() sink.Traits { return sink.Traits(s) }

func (standInSink) Send(context.Context, sink.Notification) error { return nil }
