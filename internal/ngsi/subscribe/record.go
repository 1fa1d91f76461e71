package subscribe

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/redact"
)

const formatVersion = 1

// A position is what is saved.
type position struct {
	Version       int      `json:"version"`
	Subscriptions []record `json:"subscriptions,omitempty"`
}

// A record is the part of a slot that outlives the process.
type record struct {
	Key string `json:"key"`
	// Want is the fingerprint of what it is for, or empty once it is retired.
	Want     string  `json:"want,omitempty"`
	Provider address `json:"provider"`
	ID       string  `json:"id,omitempty"`
	// Seconds is the lifetime last granted.
	Seconds int64 `json:"seconds,omitempty"`
	// Strays are subscriptions with this key that are to be ended.
	Strays []string `json:"strays,omitempty"`
	// Unsure says that a request may have made a subscription whose id is not known.
	Unsure bool `json:"unsure,omitempty"`
	// Until is when all of a retired record's subscriptions have expired.
	Until time.Time `json:"until,omitzero"`
}

// An address is a provider without its secrets.
type address struct {
	URL         string       `json:"url"`
	Version     ngsi.Version `json:"version"`
	Service     string       `json:"service,omitempty"`
	ServicePath string       `json:"service_path,omitempty"`
}

func addressOf(e ngsi.Endpoint) address {
	return address{redact.URL(ngsi.URLOf(e, "")), ngsi.VersionOf(e), e.Service, e.ServicePath}
}

// LogValue implements [slog.LogValuer].
func (a address) LogValue() slog.Value { return slog.StringValue(redact.Origin(a.URL)) }

// endpoint returns how to reach a, with the secrets of a configured provider at
// the same URL, for choice of the same service. It fails if the URL lacks one.
func (a address) endpoint(wants []Want) (ngsi.Endpoint, bool) {
	e := ngsi.Endpoint{URL: a.URL, Version: a.Version, Service: a.Service, ServicePath: a.ServicePath}
	for _, w := range wants {
		if configured := addressOf(w.Provider); configured.URL == a.URL {
			e.URL, e.Token = w.Provider.URL, w.Provider.Token
			if configured.Service == a.Service {
				break
			}
		}
	}
	return e, !strings.Contains(e.URL, redact.Hidden)
}

// fingerprint covers all that a provider is told of w, apart from secrets.
func (w *Want) fingerprint() string {
	a := addressOf(w.Provider)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %t %q", []string{
		a.URL, string(a.Version), a.Service, a.ServicePath, w.Provider.Context, w.Reference, w.Entity.Type, w.Entity.ID,
	}, w.Entity.Pattern, slices.Sorted(slices.Values(w.attributes()))))
	return fmt.Sprintf("%x", sum[:16])
}

func decode(data []byte) ([]record, error) {
	if len(data) == 0 {
		return nil, nil
	}
	var p position
	err := json.Unmarshal(data, &p)
	switch {
	case p.Version > formatVersion:
		return nil, fmt.Errorf("the saved subscriptions have format %d, and this release reads only %d", p.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("the saved subscriptions are unreadable: %w", err)
	}
	return slices.DeleteFunc(p.Subscriptions, func(r record) bool { return len(r.Key) != keyLength }), nil
}

// save makes the slots durable, if they have changed.
func (m *Manager) save(ctx context.Context) error {
	if ctx.Err() != nil || m.state.Position == nil {
		return context.Cause(ctx)
	}
	m.saving.Lock()
	defer m.saving.Unlock()
	p := position{Version: formatVersion}
	m.mu.RLock()
	for _, s := range m.slots {
		p.Subscriptions = append(p.Subscriptions, s.record)
	}
	data, err := json.Marshal(p)
	m.mu.RUnlock()
	if err != nil || bytes.Equal(data, m.saved) {
		return err
	}
	m.saved = nil // a save that fails may still have happened
	if err := m.state.Position.Save(ctx, data); err != nil {
		return fmt.Errorf("save the subscriptions: %w", err)
	}
	m.saved, m.stored = data, p.Subscriptions
	return nil
}
