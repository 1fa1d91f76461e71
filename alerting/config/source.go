package config

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/source"
)

// findStreams notes which streams each source fills. It leaves mistakes to addSources.
func (b *builder) findStreams(entries *document.Node) {
	for _, entry := range entries.All() {
		into := entry.Get("into").Value()
		b.job.into[entry.Key] = []string{cmp.Or(into, entry.Key)}
		d, settings, _ := b.sources.pick(entry, "source", "into", "prefix")
		if into != "" || !d.routes {
			continue
		}
		construct, _ := d.decode(settings)
		made, err := construct()
		if err != nil {
			b.job.into[entry.Key] = typesIn(settings)
			continue
		}
		b.job.into[entry.Key] = withPrefix(entry.Get("prefix").Value(), made.(source.Router).Streams())
		if c, ok := made.(io.Closer); ok {
			b.report(c.Close())
		}
	}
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
		b.job.Config.Sources[name] = standIn{streams: b.job.routedBy(entry)}
		read, named := wanted[name]
		if !named {
			b.warn(fmt.Sprintf("%s: no rule reads the source %q, so it is not opened", entry.Position(), name))
		}
		d, settings, err := b.sources.pick(entry, "source", "into", "prefix")
		mayListen = mayListen || d.listens || err != nil
		if b.report(err); err != nil || named && !read {
			continue
		}
		if read && d.listens {
			if listeners = append(listeners, name); settings.Kind == document.Map {
				settings = settings.With(listen)
			}
		}
		if read {
			b.job.streams[name] = settings.Get("stream").Value()
			b.job.Reads = append(b.job.Reads, Endpoint{Name: name, Description: describe(settings)})
		}
		var into, prefix string
		b.report(document.Decode(entry.Get("prefix"), &prefix))
		b.report(document.Decode(entry.Get("into"), &into))
		if prefix != "" && (into != "" || !d.routes) {
			b.report(entry.Get("prefix").Errorf("is for a source that fills several streams, and has no into"))
		}
		if made, ok := construct(b, d, settings); ok {
			b.job.Config.Sources[name] = addPrefix(divert(made, into), prefix)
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
func (j *Job) routedBy(entry *document.Node) []string {
	if entry.Get("into") != nil {
		return nil
	}
	return j.into[entry.Key]
}

// divert returns s with its messages put in the named stream, if there is a name.
func divert(s source.Source, stream string) source.Source {
	if stream == "" {
		return s
	}
	d := diverted{s, func(string) string { return stream }}
	if _, ok := s.(source.Shadower); ok {
		return divertedShadower{d}
	}
	return d
}

type diverted struct {
	source.Source
	rename func(stream string) string
}

// Unwrap returns the driver itself.
func (d diverted) Unwrap() source.Source { return d.Source }

func (d diverted) Read(ctx context.Context, dst []source.Message) (int, error) {
	n, err := d.Source.Read(ctx, dst)
	for i := range dst[:n] {
		dst[i].Stream = d.rename(dst[i].Stream)
	}
	return n, err
}

func (d diverted) Open(ctx context.Context, state source.State) error {
	if direct := state.Direct; direct != nil {
		state.Direct = func(m source.Message, settled func(error)) bool {
			m.Stream = d.rename(m.Stream)
			return direct(m, settled)
		}
	}
	if s, ok := d.Source.(source.Opener); ok {
		return s.Open(ctx, state)
	}
	return nil
}

func (d diverted) Listen(ctx context.Context, log *slog.Logger) error {
	if s, ok := d.Source.(source.Listener); ok {
		return s.Listen(ctx, log)
	}
	return nil
}

func (d diverted) Traits() source.Traits {
	if s, ok := d.Source.(source.Describer); ok {
		return s.Traits()
	}
	return source.Traits{}
}

func (d diverted) Close() error {
	if s, ok := d.Source.(io.Closer); ok {
		return s.Close()
	}
	return nil
}

type divertedShadower struct{ diverted }

func (d divertedShadower) Shadow() source.Source {
	return diverted{d.Source.(source.Shadower).Shadow(), d.rename}
}
