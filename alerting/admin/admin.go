// Package admin shows running engines to whoever is on call: a page, and the JSON
// API behind it, in one [http.Handler] that can be mounted under any prefix.
//
// It shows the flow of events and what became of recent ones, explains an event,
// replays dead letters, and adds and ends silences. It runs nothing between requests.
package admin

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"sync"
	"weak"

	"github.com/tocsin/tocsin/internal/bearer"
	"github.com/tocsin/tocsin/internal/check"
)

// Config is the settings of a [Handler].
type Config struct {
	// Token is what callers of the API must present, as "Authorization: Bearer TOKEN".
	// With none, only callers on this machine are served, and not through a proxy.
	Token string `yaml:"token,omitempty"`

	// HistoryRecords and HistoryBytes bound what the history keeps of each outcome of
	// each engine, so that a flood of one evicts no other. At either bound the older
	// half is forgotten. The defaults are 2,000 and 1 MiB.
	HistoryRecords int `yaml:"history_records,omitempty" validate:"min=2,max=100000"`
	HistoryBytes   int `yaml:"history_bytes,omitempty" validate:"min=262144,max=67108864"`
	// EventBytes is how much of an event the history keeps. The default is 8 KiB.
	EventBytes int `yaml:"event_bytes,omitempty" validate:"min=1,max=65535"`
}

// A Handler serves the page and its API. As an [alerting.Observer], it keeps
// the history of the engine that is watched under the empty name.
type Handler struct {
	cfg     Config
	token   *bearer.Token
	routes  http.Handler
	unnamed *history

	mu      sync.Mutex
	tenants map[string]*tenant
	// A history lasts while an engine or a tenant has it, as either may come first.
	histories map[string]weak.Pointer[history]
}

// New returns a Handler that watches no engine yet.
func New(cfg Config) (*Handler, error) {
	cfg.HistoryRecords = cmp.Or(cfg.HistoryRecords, 2000)
	cfg.HistoryBytes = cmp.Or(cfg.HistoryBytes, 1<<20)
	cfg.EventBytes = cmp.Or(cfg.EventBytes, 8<<10)
	err := check.Struct(cfg)
	if cfg.Token != "" && strings.TrimSpace(cfg.Token) == "" {
		err = errors.Join(err, check.Fieldf("token", "is blank"))
	}
	if err != nil {
		return nil, err
	}
	h := &Handler{
		cfg: cfg, token: bearer.New(cfg.Token),
		tenants: map[string]*tenant{}, histories: map[string]weak.Pointer[history]{},
	}
	h.unnamed, h.routes = h.historyOf(""), h.newRoutes()
	return h, nil
}
