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
	embeddedFile  = "tocsin.db"
)

type storeChoice struct {
	name string
	open func() (store.Store, error)
}

// OpenStore opens the store that the options chose, else the one that the files
// chose, else the embedded one. The caller closes it.
func (j *Job) OpenStore() (store.Store, error) { return j.store.open() }

// StoreName describes the store that [Job.OpenStore] opens. It holds no secret.
func (j *Job) StoreName() string { return j.store.name }

// defaultNamespace comes from the source of the first rule, even one that is
// switched off. Rules can then be added, edited and switched without leaving
// stored deliveries behind, while jobs that read different events stay apart.
func defaultNamespace(doc *document.Node) string {
	for _, settings := range doc.Get("store").All() {
		if written := settings.Get("namespace").Value(); written != "" {
			return written
		}
	}
	for _, rule := range doc.Get("rules").All() {
		name := rule.Get("from").Value()
		for _, settings := range doc.Get("sources").Get(name).All() {
			if stream, group := settings.Get("stream").Value(), settings.Get("group").Value(); stream != "" && group != "" {
				return url.QueryEscape(stream) + "/" + url.QueryEscape(group)
			}
			return url.QueryEscape(name)
		}
	}
	return "default"
}

func (b *builder) chooseStore(written *document.Node, namespace string) {
	entry := cmp.Or(document.NewText(document.Place{Origin: "--store"}, "", b.opts.Store), written)
	if entry == nil {
		if _, ok := b.stores[embeddedStore]; !ok {
			b.job.store = storeChoice{"none", func() (store.Store, error) {
				return nil, errors.New("no store was chosen, and the embedded one is not in the registry")
			}}
			return
		}
		entry = document.NewText(document.Place{Origin: "--data-dir"}, "", embeddedStore)
	}
	var err error
	if entry.Kind == document.String {
		b.job.store, err = b.storeAt(entry, namespace)
	} else {
		b.job.store, err = b.storeOf(entry, namespace)
	}
	b.report(err)
}

// storeAt reads a store's short form: a name, name:PATH, the path of a file, or a URL.
func (b *builder) storeAt(text *document.Node, namespace string) (storeChoice, error) {
	name, path, _ := strings.Cut(text.Text, ":")
	if construct, ok := b.storeURLs[strings.ToLower(name)]; ok {
		choice, err := storeAtURL(construct, text.Text, namespace)
		return choice, text.Locate(err)
	}
	d, isDriver := b.stores[name]
	switch {
	case text.Text == "memory", isDriver && path == "":
	case isDriver && d.accepts("path"):
		path = strings.TrimPrefix(path, "//")
	case looksLikeFile(text.Text):
		name, path = embeddedStore, text.Text
	default:
		forms := []string{"memory", embeddedStore + ":PATH"}
		for _, scheme := range slices.Sorted(maps.Keys(b.storeURLs)) {
			forms = append(forms, scheme+"://HOST")
		}
		return storeChoice{}, text.Errorf("must be one of %s", strings.Join(forms, ", "))
	}
	at := text.Place
	return b.storeOf(document.NewMap(at, "", document.NewMap(at, name, document.NewText(at, "path", path))), namespace)
}

// looksLikeFile keeps a mistyped name or address from becoming a new, empty store.
func looksLikeFile(text string) bool {
	hasColon := strings.Contains(text[len(filepath.VolumeName(text)):], ":")
	return !hasColon && (filepath.Base(text) != text || slices.Contains([]string{".db", ".bolt"}, filepath.Ext(text)))
}

func storeAtURL(construct func(url, namespace string) (store.Store, error), text, namespace string) (storeChoice, error) {
	malformed := errors.New("is not a URL; percent-encode any special characters in its password")
	u, err := url.Parse(text)
	if err != nil {
		return storeChoice{}, malformed
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return storeChoice{}, malformed
	}
	namespace = cmp.Or(query.Get("namespace"), namespace)
	query.Del("namespace")
	u.RawQuery = query.Encode()
	choice := storeChoice{
		name: u.Scheme + " " + u.Host + ", namespace " + namespace,
		open: func() (store.Store, error) { return construct(u.String(), namespace) },
	}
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
func (b *builder) storeOf(entry *document.Node, namespace string) (storeChoice, error) {
	// Memory has no settings and is linked anyway, so it needs no adding.
	stores := drivers[store.Store]{}
	add(&stores, "memory", func(struct{}) (store.Store, error) { return memory.New(), nil })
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
	name := describe(settings)
	if namespace := byDefault("namespace", namespace); namespace != "" {
		name += ", namespace " + namespace
	}
	open, err := d.decode(settings)
	choice := storeChoice{name, open}
	if settings.Key != embeddedStore {
		err = errors.Join(err, choice.check())
	}
	return choice, err
}
