package config

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/source"
)

func (b *builder) addSources(entries *document.Node, wanted demand) {
	listen := document.NewText(document.Place{Origin: "--listen"}, "address", b.opts.Listen)
	var listeners []string
	mayListen := false
	for _, entry := range entries.All() {
		name := entry.Key
		b.job.Config.Sources[name] = standIn{}
		read, named := wanted[name]
		if !named {
			b.warn(fmt.Sprintf("%s: no rule reads the source %q, so it is not opened", entry.Position(), name))
		}
		d, settings, err := b.sources.pick(entry, "source", "into")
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
		var into string
		b.report(document.Decode(entry.Get("into"), &into))
		if made, ok := construct(b, d, settings); ok {
			b.job.Config.Sources[name], b.job.into[name] = divert(made, into), into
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

// divert returns s with its messages put in the named stream, if there is a name.
func divert(s source.Source, stream string) source.Source {
	if stream == "" {
		return s
	}
	if _, ok := s.(source.Shadower); ok {
		return divertedShadower{diverted{s, stream}}
	}
	return diverted{s, stream}
}

type diverted struct {
	source.Source
	stream string
}

// Unwrap returns the driver itself.
func (d diverted) Unwrap() source.Source { return d.Source }

func (d diverted) Read(ctx context.Context, dst []source.Message) (int, error) {
	n, err := d.Source.Read(ctx, dst)
	for i := range dst[:n] {
		dst[i].Stream = d.stream
	}
	return n, err
}

func (d diverted) Open(ctx context.Context, state source.State) error {
	if s, ok := d.Source.(source.Opener); ok {
		return s.Open(ctx, state)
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
	return diverted{d.Source.(source.Shadower).Shadow(), d.stream}
}
