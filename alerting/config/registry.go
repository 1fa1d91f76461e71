// Package config builds an engine's configuration from files.
//
// A [Registry] starts empty and takes the drivers and formats that a program
// wants, so that the program links no others. [Registry.Load] then reads files in
// any of those formats, or in the native one, and reports every mistake at once.
package config

import (
	"errors"
	"log/slog"
	"reflect"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

// A Registry holds what files can name. The zero value is empty and ready.
// Adding a name again replaces what it stood for.
type Registry struct {
	// Functions are added to the language of conditions and templates.
	Functions condition.Functions
	// Formats are those that can be read besides the native one.
	Formats []Format
	// Metrics, if set, lets a runner serve metrics. It is called only if they are asked for.
	Metrics func() Metrics
	// Tracing, if set, lets a runner trace events.
	Tracing Tracing
	// RouteLogs, if set, is given a runner's log, for the libraries that would write to one of their own.
	RouteLogs func(*slog.Logger)

	sources   drivers[source.Source]
	sinks     drivers[sink.Sink]
	stores    drivers[store.Store]
	templates drivers[template.Templater]
	dialects  []dialect
	storeURLs map[string]func(url, namespace string) (store.Store, error)
}

// AddSource lets files use a kind of source. Its settings are decoded into C by
// yaml tags and checked by validate tags. Checking a file calls construct, which
// must open no connection and create no file.
//
// A whole number whose key ends in _bytes takes a unit, as in 64MiB. A number or duration
// with the tag file:"positive" may not be written as 0. The key path, and any that ends in _file, may start with ~/.
func AddSource[C any, S source.Source](r *Registry, name string, construct func(C) (S, error)) {
	add(&r.sources, name, func(cfg C) (source.Source, error) { return construct(cfg) })
	d := r.sources[name]
	d.routes = reflect.TypeFor[S]().Implements(reflect.TypeFor[source.Router]())
	r.sources[name] = d
}

// AddListener is [AddSource] for a source that listens. [Options.Listen] sets its key address.
// Its keys username and tls, and those that are named as secrets are, may not be written empty.
func AddListener[C any, S source.Source](r *Registry, name string, construct func(C) (S, error)) {
	AddSource(r, name, construct)
	d := r.sources[name]
	d.listens = true
	r.sources[name] = d
}

// AddSink is [AddSource] for a sink. If C has the key allow_hosts, it receives
// [Options.AllowHosts]. If it has the keys method and url, the sink or each action
// must set a URL.
func AddSink[C any, S sink.Sink](r *Registry, name string, construct func(C) (S, error)) {
	add(&r.sinks, name, func(cfg C) (sink.Sink, error) { return construct(cfg) })
}

// AddTemplate is [AddSource] for a template written in Go, which an action can name
// in place of a body.
func AddTemplate[C any, T template.Templater](r *Registry, name string, construct func(C) (T, error)) {
	add(&r.templates, name, func(cfg C) (template.Templater, error) { return construct(cfg) })
}

// AddStore is [AddSource] for a store. If C has the key namespace, that defaults
// to the job's own; see [store.Follower]. The store named "memory" needs no adding.
func AddStore[C any, S store.Store](r *Registry, name string, construct func(C) (S, error)) {
	add(&r.stores, name, func(cfg C) (store.Store, error) { return construct(cfg) })
}

// AddEmbeddedStore adds the store named "bolt", which a job has unless it chooses
// another. Its key path defaults to a file in the data directory. Only
// [Job.OpenStore] calls open, so it may create that file.
func AddEmbeddedStore[C any, S store.Store](r *Registry, open func(C) (S, error)) {
	AddStore(r, embeddedStore, open)
}

// AddStoreURL lets a URL with one of the schemes choose a store. Its namespace
// parameter is taken out and passed by itself, or else the job's own is. Checking
// a file calls construct, which must open no connection.
func AddStoreURL[S store.Store](r *Registry, construct func(url, namespace string) (S, error), schemes ...string) {
	if r.storeURLs == nil {
		r.storeURLs = map[string]func(string, string) (store.Store, error){}
	}
	for _, scheme := range schemes {
		r.storeURLs[scheme] = func(url, namespace string) (store.Store, error) { return construct(url, namespace) }
	}
}

type drivers[T any] map[string]driver[T]

// A driver is a constructor with the type of its Config erased.
type driver[T any] struct {
	config  reflect.Type
	accepts func(key string) bool
	// listens and routes are for sources, of which the second kind is a [source.Router].
	listens, routes bool
	// decode returns the mistakes that tags can find, and the call to the constructor.
	decode func(settings *document.Node) (construct func() (T, error), err error)
}

func add[C, T any](to *drivers[T], name string, construct func(C) (T, error)) {
	if *to == nil {
		*to = drivers[T]{}
	}
	(*to)[name] = driver[T]{
		config:  reflect.TypeFor[C](),
		accepts: document.Accepts[C],
		decode: func(settings *document.Node) (func() (T, error), error) {
			var cfg C
			err := document.Decode(settings, &cfg)
			return func() (T, error) {
				made, err := construct(cfg)
				if err != nil {
					var none T
					return none, settings.Locate(err)
				}
				return made, nil
			}, errors.Join(err, settings.Locate(check.Struct(cfg)))
		},
	}
}
