package config

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/internal/document"
)

// DefaultDataDir is where the embedded store is kept unless told otherwise.
const DefaultDataDir = "./tocsin-data"

const (
	embeddedStore = "bolt"
	memoryStore   = "memory"
	embeddedFile  = "tocsin.db"
)

type storeChoice struct {
	name string
	open func() (store.Store, error)
	// file is the embedded store's path.
	file string
	// readers are what a [store.Follower] follows, unless the namespace was written.
	readers []string
	follows bool
	// settings are the same for one store whatever the job reads. They may hold secrets.
	settings string
	// inUse is what [Job.OpenStore] has opened, for this job or one that it has replaced.
	inUse store.Store
}

// A namespace is a job's part of a shared store.
type namespace struct {
	written string
	// readers name what the job reads, in the order of its rules.
	readers []string
}

// namespaceOf counts the rules that are switched off too, so that switching one
// changes nothing. A source with no stream and group goes by its name, which
// unrelated jobs may well share, and so only in a job that has no other kind.
func namespaceOf(doc *document.Node, feeds feeds) (ns namespace) {
	for _, settings := range doc.Get("store").All() {
		ns.written = cmp.Or(ns.written, settings.Get("namespace").Value())
	}
	var names []string
	seen, sources := map[string]bool{}, doc.Get("sources").ByKey()
	for _, rule := range doc.Get("rules").All() {
		feeds.climb(rule.Get("from").Value(), func(name string) bool {
			if seen[name] {
				return false
			}
			seen[name] = true
			for _, settings := range sources[name].All() {
				if stream, group := settings.Get("stream").Value(), settings.Get("group").Value(); stream != "" && group != "" {
					ns.readers = append(ns.readers, url.QueryEscape(stream)+"/"+url.QueryEscape(group))
				}
				names = append(names, url.QueryEscape(name))
			}
			return true
		})
	}
	if ns.readers == nil {
		ns.readers = slices.Compact(names)
	}
	return ns
}

// name is the namespace to use where no pointer leads to another.
func (ns namespace) name() string { return cmp.Or(ns.written, cmp.Or(ns.readers...), "default") }

func (ns namespace) choice(name string, open func() (store.Store, error)) storeChoice {
	if ns.written != "" {
		name += ", namespace " + ns.written
	}
	return storeChoice{name: name, open: open, readers: ns.readers, follows: ns.written == ""}
}

func (b *builder) chooseStore(written *document.Node, ns namespace) {
	entry := cmp.Or(document.NewText(document.Place{Origin: "--store"}, "", b.opts.Store), written)
	if entry == nil {
		if _, ok := b.stores[embeddedStore]; !ok {
			b.job.store = storeChoice{name: "none", open: func() (store.Store, error) {
				return nil, errors.New("no store was chosen, and the embedded one is not in the registry")
			}}
			return
		}
		entry = document.NewText(document.Place{Origin: "--data-dir"}, "", embeddedStore)
	}
	var err error
	if entry.Kind == document.String {
		b.job.store, err = b.storeAt(entry, ns)
	} else {
		b.job.store, err = b.storeOf(entry, ns)
	}
	b.report(err)
}

// storeAt reads a store's short form: a name, name:PATH, the path of a file, or a URL.
func (b *builder) storeAt(text *document.Node, ns namespace) (storeChoice, error) {
	name, path, _ := strings.Cut(text.Text, ":")
	if construct, ok := b.storeURLs[strings.ToLower(name)]; ok {
		choice, err := storeAtURL(construct, text.Text, ns)
		return choice, text.Locate(err)
	}
	d, isDriver := b.stores[name]
	switch {
	case text.Text == memoryStore, isDriver && path == "":
	case isDriver && d.accepts("path"):
		path = strings.TrimPrefix(path, "//")
	case looksLikeFile(text.Text):
		name, path = embeddedStore, text.Text
	default:
		forms := []string{memoryStore, embeddedStore + ":PATH"}
		for _, scheme := range slices.Sorted(maps.Keys(b.storeURLs)) {
			forms = append(forms, scheme+"://HOST")
		}
		return storeChoice{}, text.Errorf("must be one of %s", strings.Join(forms, ", "))
	}
	at := text.Place
	return b.storeOf(document.NewMap(at, "", document.NewMap(at, name, document.NewText(at, "path", path))), ns)
}

// looksLikeFile keeps a mistyped name or address from becoming a new, empty store.
func looksLikeFile(text string) bool {
	hasColon := strings.Contains(text[len(filepath.VolumeName(text)):], ":")
	return !hasColon && (filepath.Base(text) != text || slices.Contains([]string{".db", ".bolt"}, filepath.Ext(text)))
}

func storeAtURL(construct func(url, namespace string) (store.Store, error), text string, ns namespace) (storeChoice, error) {
	malformed := errors.New("is not a URL; percent-encode any special characters in its password")
	u, err := url.Parse(text)
	if err != nil {
		return storeChoice{}, malformed
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return storeChoice{}, malformed
	}
	ns.written = cmp.Or(query.Get("namespace"), ns.written)
	query.Del("namespace")
	u.RawQuery = query.Encode()
	choice := ns.choice(u.Scheme+" "+u.Host, func() (store.Store, error) { return construct(u.String(), ns.name()) })
	choice.settings = u.String() + " " + ns.written
	return choice, choice.check()
}

// check is for a store whose constructor does no I/O.
func (c storeChoice) check() error {
	s, err := c.open()
	if err != nil {
		return err
	}
	return s.Close()
}

// storeOf reads a store's long form: a driver's name over its settings.
func (b *builder) storeOf(entry *document.Node, ns namespace) (storeChoice, error) {
	// Memory has no settings and is linked anyway, so it needs no adding.
	stores := drivers[store.Store]{}
	add(&stores, memoryStore, func(struct{}) (store.Store, error) { return memory.New(), nil })
	maps.Copy(stores, b.stores)
	d, settings, err := stores.pick(entry, "store")
	if err != nil {
		return storeChoice{}, err
	}
	byDefault := func(key, value string) string {
		if d.accepts(key) && settings.Get(key) == nil {
			settings = settings.With(document.NewText(settings.Place, key, value))
		}
		return settings.Get(key).Value()
	}
	if settings.Key == embeddedStore {
		byDefault("path", filepath.Join(cmp.Or(b.opts.DataDir, DefaultDataDir), embeddedFile))
	}
	var file string
	if settings = b.withHome(settings); settings.Key == embeddedStore {
		file = settings.Get("path").Value()
	}
	var written strings.Builder
	// A certificate that is renewed waits for a restart, and must not hold up reloads meanwhile.
	writeSettings(&written, settings, func(string) {})
	if byDefault("namespace", ns.name()) == "" {
		ns = namespace{}
	}
	open, err := d.decode(settings.Detach()) // which the job keeps
	choice := ns.choice(describe(settings), open)
	if choice.file, choice.settings = file, written.String()+ns.written; file == "" {
		err = errors.Join(err, choice.check())
	}
	return choice, err
}
