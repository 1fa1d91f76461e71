package fiware

import (
	"log/slog"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/internal/document"
	logsink "github.com/tocsin/tocsin/sink/log"
	ngsisink "github.com/tocsin/tocsin/sink/ngsi"
	ngsisource "github.com/tocsin/tocsin/source/ngsi"
)

// load checks a configuration and makes its drivers. Whoever posts one gets no
// other format, driver or variable than these.
func load(doc *document.Node, log *slog.Logger) (*config.Job, error) {
	format := Format()
	if doc.Kind != document.Map {
		return nil, doc.Errorf("must be an object, not %v", doc.Kind)
	}
	if !doc.Has("host") { // which marks it as of this format
		doc = doc.With(doc.Need("host"))
	}
	r := config.Registry{Formats: []config.Format{format}}
	config.AddLanguage(&r, "epl", epl.New)
	config.AddSource(&r, "ngsi", func(cfg ngsisource.Config) (*ngsisource.Source, error) {
		cfg.Address, cfg.NoListener = "", true
		return ngsisource.New(cfg)
	})
	config.AddSink(&r, "ngsi", ngsisink.New)
	config.AddSink(&r, "log", func(cfg logsink.Config) (*logsink.Sink, error) {
		cfg.Logger = log
		return logsink.New(cfg)
	})
	return r.Load(config.Options{Documents: []*document.Node{doc}})
}
