package config

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/source"
)

// findStreams notes which streams each source fills. It leaves mistakes to addSources.
func (b *builder) findStreams(entries *document.Node) {
	for _, entry := range entries.All() {
		into := entry.Get("into").Value()
		b.into[entry.Key] = []string{cmp.Or(into, entry.Key)}
		d, settings, _ := b.sources.pick(entry, "source", "into", "prefix")
		if into != "" || !d.routes {
			continue
		}
		construct, _ := d.decode(b.sourceSettings(d, settings))
		made, err := construct()
		if err != nil {
			b.into[entry.Key] = typesIn(settings)
			continue
		}
		b.into[entry.Key] = withPrefix(entry.Get("prefix").Value(), made.(source.Router).Streams())
		if c, ok := made.(io.Closer); ok {
			b.report(c.Close())
		}
	}
}

// sourceSettings returns what is written as the driver is to read it.
func (b *builder) sourceSettings(d driver[source.Source], written *document.Node) *document.Node {
	if d.listens {
		written = withoutWaived(written)
	}
	return b.withHome(written)
}

// typesIn guesses the streams of a source that has a mistake, so that their readers add none.
func typesIn(settings *document.Node) (names []string) {
	for _, list := range settings.All() {
		for _, item := range list.All() {
			if name := item.Get("type").Value(); name != "" {
				names = append(names, name)
			}
		}
	}
	return names
}

func (b *builder) addSources(entries *document.Node, wanted demand) {
	listen := document.NewText(document.Place{Origin: "--listen"}, "address", b.opts.Listen)
	var listeners []string
	mayListen := false
	for _, entry := range entries.All() {
		name := entry.Key
		b.job.Config.Sources[name] = standIn{streams: b.routedBy(entry)}
		read, named := wanted[name]
		if !named {
			b.warn(fmt.Sprintf("%s: no rule reads the source %q, so it is not opened", entry.Position(), name))
		}
		d, settings, err := b.sources.pick(entry, "source", "into", "prefix")
		mayListen = mayListen || d.listens || err != nil
		if b.report(err); err != nil || named && !read {
			continue
		}
		if d.listens {
			b.checkGuards(settings)
		}
		if settings = b.sourceSettings(d, settings); read && d.listens {
			if listeners = append(listeners, name); settings.Kind == document.Map {
				settings = settings.With(listen)
			}
		}
		if read {
			from := Feed{Endpoint: Endpoint{name, describe(settings)}, Stream: settings.Get("stream").Value(), Into: b.into[name]}
			if !d.listens { // a listener's path is no file, and may be a secret
				from.File = settings.Get("path").Value()
			}
			b.job.Reads = append(b.job.Reads, from)
		}
		var into, prefix string
		b.report(document.Decode(entry.Get("prefix"), &prefix))
		b.report(document.Decode(entry.Get("into"), &into))
		if prefix != "" && (into != "" || !d.routes) {
			b.report(entry.Get("prefix").Errorf("is for a source that fills several streams, and has no into"))
		}
		if read && b.keeps(part{sourcePart, name}, b.driverPrint(settings, into, prefix)) {
			b.job.Config.Sources[name] = b.running.Config.Sources[name]
			b.job.noteTrial(name, b.running.trials[name])
		} else if made, ok := construct(b, d, settings); ok {
			t := b.newTrial(name)
			b.job.Config.Sources[name] = identifiable(wrap(made, into, prefix, t))
			b.job.noteTrial(name, t)
		}
	}
	switch {
	case listen == nil:
	case !mayListen:
		b.report(listen.Errorf("the job has no source that listens"))
	case len(listeners) > 1:
		b.report(listen.Errorf("the job has several listeners (%s), so give each its address in the file", strings.Join(listeners, ", ")))
	}
}

// routedBy returns the streams that a source names by itself.
func (b *builder) routedBy(entry *document.Node) []string {
	if entry.Get("into") != nil {
		return nil
	}
	return b.into[entry.Key]
}
