package config

import (
	"net/http"

	"github.com/tocsin/tocsin/alerting"
)

// Metrics answers scrapes about a runner's engines, as package prometheus' Exporter does.
type Metrics interface {
	http.Handler
	// Watch adds an engine's counts. Release is called once it has stopped.
	Watch(stats func() alerting.Stats) (release func())
}
