package config

import (
	"context"
	"log/slog"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
)

// A Service runs jobs in place of one engine, for a system that takes new ones while it runs.
type Service interface {
	// Run serves until ctx is done.
	Run(ctx context.Context) error
	// Tenant returns a tenant's part of the store and its job, whether or not the
	// service runs. The empty name is the default tenant's, whose job may be empty.
	Tenant(ctx context.Context, name string) (store.Store, *Job, error)
	// ReplaceFile takes a later state of [Hosting.File]. After an error nothing has changed.
	ReplaceFile(ctx context.Context, file *Node) error
}

// Hosting is what a runner gives a [Service].
type Hosting struct {
	// File is the job to begin with, or nil. Listen is [Options.Listen].
	File   *Node
	Listen string
	// Store, Instance and Logger are as in an engine's Config.
	Store    store.Store
	Instance string
	Logger   *slog.Logger
	// Watch, if set, is told of each engine, as that of [Metrics] is.
	Watch func(name string, e *alerting.Engine) (release func())
	// Observers, if set, returns those of the engine that will be watched under a name.
	Observers func(name string) []alerting.Observer
	Tracer    alerting.Tracer
	// MultiTenant gives each tenant a job of its own.
	MultiTenant bool
	// Token, if set, is what lets a caller change the jobs.
	Token string
	// Key seals the stored jobs that hold secrets. Without it, KeyFile holds one.
	Key, KeyFile string
}

// Served is a job as its [Service] takes it. One that already runs takes the
// File of a reloaded job through ReplaceFile.
type Served struct {
	Format Format
	File   *Node
}
