package webhook

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/source"
)

// RouterConfig is a [Config] and the streams that events may choose from.
type RouterConfig struct {
	Webhook Config `yaml:",inline" validate:"-"`
	// By is the path at which each event names its stream.
	By      string   `yaml:"by,omitempty" validate:"required"`
	Streams []string `yaml:"streams,omitempty" validate:"min=1,dive,required"`
}

// A Router is a [Source] whose events each name their stream. A request with an
// event that names none of them is refused whole, with 400.
type Router struct {
	*Source
	by      event.Path
	streams []string
}

// NewRouter returns a Router. It does not listen until the engine runs.
func NewRouter(cfg RouterConfig) (*Router, error) {
	s, sourceErr := New(cfg.Webhook)
	by, pathErr := event.ParsePath(cfg.By)
	if err := errors.Join(check.Struct(cfg), sourceErr, check.Under("by", pathErr)); err != nil {
		return nil, err
	}
	r := &Router{Source: s, by: by, streams: slices.Clone(cfg.Streams)}
	s.route = r.assign
	return r, nil
}

// Streams implements [source.Router].
func (r *Router) Streams() []string { return slices.Clone(r.streams) }

func (r *Router) assign(messages []source.Message) error {
	var e event.Event
	for i := range messages {
		if err := e.Reset(messages[i].Data); err != nil {
			return err
		}
		var err error
		if messages[i].Stream, err = r.streamOf(&e); err != nil {
			return fmt.Errorf("event %d: %w", i+1, err)
		}
	}
	return nil
}

// Choose implements [source.Chooser].
func (r *Router) Choose(data []byte) (string, error) {
	e, err := event.Parse(data)
	if err != nil {
		return "", err
	}
	return r.streamOf(e)
}

func (r *Router) streamOf(e *event.Event) (string, error) {
	chosen := slices.Index(r.streams, e.Get(r.by).Text())
	if chosen < 0 {
		return "", fmt.Errorf("%s is missing, or names no stream that takes events", r.by)
	}
	return r.streams[chosen], nil
}
