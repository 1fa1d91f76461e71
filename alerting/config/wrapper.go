package config

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/tocsin/tocsin/source"
)

// A wrapper is a source with its messages put in other streams, or its failures
// caught by a trial, or both. It passes on the driver's optional methods.
type wrapper struct {
	source.Source
	// rename and trial may each be nil.
	rename func(stream string) string
	trial  *trial
}

// The methods whose mere presence says something each need a type.
type (
	routerWrapper struct {
		*wrapper
		streams []string
	}
	shadowerWrapper struct{ *wrapper }
)

// wrap returns driver itself if there is nothing to add. Into names the stream for
// all its messages, and prefix keeps a router's streams apart from another's.
func wrap(driver source.Source, into, prefix string, t *trial) source.Source {
	w := &wrapper{Source: driver, trial: t}
	router, routes := driver.(source.Router)
	switch {
	case into != "":
		w.rename = func(string) string { return into }
	case routes && (prefix != "" || t != nil):
		names := map[string]string{}
		for _, stream := range router.Streams() {
			names[stream] = prefix + stream
		}
		if prefix != "" {
			w.rename = func(stream string) string { return names[stream] }
		}
		return &routerWrapper{w, withPrefix(prefix, router.Streams())}
	case t == nil:
		return driver
	}
	if _, ok := driver.(source.Shadower); ok {
		return &shadowerWrapper{w}
	}
	return w
}

func withPrefix(prefix string, streams []string) []string {
	names := make([]string, len(streams))
	for i, stream := range streams {
		names[i] = prefix + stream
	}
	return names
}

func (w *routerWrapper) Streams() []string { return w.streams }

func (w *routerWrapper) Choose(data []byte) (stream string, err error) {
	if s, ok := w.Source.(source.Chooser); ok {
		if stream, err = s.Choose(data); stream != "" && w.rename != nil {
			stream = w.rename(stream)
		}
	}
	return stream, err
}

func (w *shadowerWrapper) Shadow() source.Source {
	return &wrapper{w.Source.(source.Shadower).Shadow(), w.rename, w.trial}
}

// Unwrap returns the driver itself.
func (w *wrapper) Unwrap() source.Source { return w.Source }

func (w *wrapper) Read(ctx context.Context, dst []source.Message) (int, error) {
	n, err := w.Source.Read(ctx, dst)
	if w.rename != nil {
		for i := range dst[:n] {
			dst[i].Stream = w.rename(dst[i].Stream)
		}
	}
	return n, w.trial.judge(err)
}

func (w *wrapper) Open(ctx context.Context, state source.State) (err error) {
	if direct := state.Direct; direct != nil && w.rename != nil {
		state.Direct = func(m source.Message, settled func(error)) bool {
			m.Stream = w.rename(m.Stream)
			return direct(m, settled)
		}
	}
	if s, ok := w.Source.(source.Opener); ok {
		err = s.Open(ctx, state)
	}
	if err == nil {
		w.trial.opened()
	}
	return w.trial.judge(err)
}

func (w *wrapper) Listen(ctx context.Context, log *slog.Logger) error {
	if s, ok := w.Source.(source.Listener); ok {
		if err := s.Listen(ctx, log); err != nil && (ctx.Value(applying{}) != nil || !w.trial.catch(err)) {
			return err
		}
	}
	return nil
}

func (w *wrapper) Traits() source.Traits {
	if s, ok := w.Source.(source.Describer); ok {
		return s.Traits()
	}
	return source.Traits{}
}

func (w *wrapper) Lag(ctx context.Context) (source.Lag, error) {
	if s, ok := w.Source.(source.Lagger); ok {
		return s.Lag(ctx)
	}
	return source.Lag{}, errors.ErrUnsupported
}

func (w *wrapper) KeepSubscriptions() {
	if s, ok := w.Source.(source.Subscriber); ok {
		s.KeepSubscriptions()
	}
}

func (w *wrapper) Close() error {
	if s, ok := w.Source.(io.Closer); ok {
		return s.Close()
	}
	return nil
}
