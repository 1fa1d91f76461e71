package sourcetest

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"

	"github.com/tocsin/tocsin/source"
)

// NewState returns what an engine would lend to a source. Its position is kept
// in memory, its log goes to t, and a report of lost events fails t.
func NewState(t testing.TB) source.State {
	return source.State{
		Instance: "sourcetest",
		Position: new(position),
		Log:      slog.New(slog.NewTextHandler(t.Output(), nil)),
		Lost:     func(events int) { t.Errorf("the source reported %d lost events", events) },
	}
}

type position struct {
	mu    sync.Mutex
	saved []byte
}

func (p *position) Load(context.Context) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.saved), nil
}

func (p *position) Save(_ context.Context, position []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.saved = slices.Clone(position)
	return nil
}
