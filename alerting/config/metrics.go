package config

import (
	"net/http"

	"github.com/tocsin/tocsin/alerting"
)

// Metrics answers scrapes about a runner's engines, as package prometheus' Exporter does.
type Metrics interface {
	http.Handler
	// Watch adds an engine, under its tenant's name if it has one. Release is called once it has stopped.
	Watch(name string, e *alerting.Engine) (release func())
}
