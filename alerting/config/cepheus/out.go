package cepheus

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/ngsi"
)

// outputs returns a rule for each entity that goes out, and a sink for each of its brokers.
func (t *translator) outputs(file *document.Node, out []entity) (sinks, rules []*document.Node) {
	sinkNames, ruleNames := names{}, names{}
	for _, e := range out {
		var actions []*document.Node
		send := func(name string, settings *document.Node) {
			at, name := settings.Place, sinkNames.claim(name)
			sinks = append(sinks, document.NewMap(at, name, settings))
			actions = append(actions, document.NewMap(at, "", document.NewText(at, "to", name)))
		}
		for _, written := range e.endpoints {
			broker := withFallbacks(nativeEndpoint(written), file)
			send(e.kind+" at "+nameOf(broker), broker.With(e.native("name", "type")).As("ngsi"))
		}
		if actions == nil {
			send(e.kind+" in the log", document.NewMap(e.Place, "log", document.NewText(e.Place, "message", "EventOut")))
		}
		at := e.Get("type").Place
		rules = append(rules, document.NewMap(e.Place, "",
			document.NewText(at, "name", ruleNames.claim(e.kind)),
			document.NewText(at, "from", config.RowsOf(e.kind)),
			document.NewList(e.Place, "send", actions...),
		))
	}
	return sinks, rules
}

// withFallbacks gives a broker the file's own service and path where it has none.
func withFallbacks(broker, file *document.Node) *document.Node {
	if broker.Get("service").Value() == "" {
		broker = broker.With(file.Get("service"))
	}
	if broker.Get("service_path").Value() == "" && broker.Get("version").Value() != string(ngsi.LD) {
		broker = broker.With(file.Get("servicePath").As("service_path"))
	}
	return broker
}

// nameOf lets waiting updates find their broker after an edit, and no other one.
// It leaves out the parts of a URL that may hold a secret.
func nameOf(broker *document.Node) string {
	var host string
	if u, err := url.Parse(broker.Get("url").Value()); err == nil {
		host = u.Host
	}
	return strings.Join(strings.Fields(host+" "+broker.Get("service").Value()+" "+broker.Get("service_path").Value()), " ")
}

// names counts how often each has been asked for.
type names map[string]int

func (n names) claim(name string) string {
	if n[name]++; n[name] > 1 {
		return fmt.Sprintf("%s (%d)", name, n[name])
	}
	return name
}
