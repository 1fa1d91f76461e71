package config

import (
	"context"
	"errors"
	"log/slog"
	"slices"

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

// ErrNoService says that none of a registry's formats has a [Service].
var ErrNoService = errors.New("this program has no format whose jobs can be posted to it")

// IsServed reports whether the job is one file, of a format that has a [Service].
func (j *Job) IsServed() bool { return j.served != nil }

// HandTo gives a job that is served to the service of an earlier state of its file.
func (j *Job) HandTo(ctx context.Context, s Service) error {
	if j.served == nil {
		return ErrNoService
	}
	return s.ReplaceFile(ctx, j.served.file)
}

// NewService returns the service of a job's format or, for a job that is not
// served, one with no job to begin with. It does no I/O.
func (r *Registry) NewService(job *Job, h Hosting) (Service, error) {
	if job.served != nil {
		h.File = job.served.file
		return job.served.format.Serve(h)
	}
	i := slices.IndexFunc(r.Formats, func(f Format) bool { return f.Serve != nil })
	if i < 0 {
		return nil, ErrNoService
	}
	return r.Formats[i].Serve(h)
}

type servedFile struct {
	format Format
	file   *Node
}
