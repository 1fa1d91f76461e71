package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// DefaultEnvPrefix is the prefix that the history-processor's own deployments use.
const DefaultEnvPrefix = "RX"

// Options say what to load.
type Options struct {
	// Files together make one job. The top-level keys of each tell its format.
	Files []string
	// Documents are more files, which a [Service] has already parsed.
	Documents []*Node
	// Environ is the variables that files may use, as [os.Environ] gives them.
	// Nil is none.
	Environ []string
	// EnvPrefix starts the variables named <PREFIX>.<path>, which set keys in the
	// formats that have that custom. The default is [DefaultEnvPrefix].
	EnvPrefix string
	// AllowHosts are private hosts and CIDR ranges that an event may choose to send to.
	AllowHosts []string
	// Listen, if set, is the address of the job's listener, of which it must have one.
	Listen string
	// Labels describe this runner, for the formats whose jobs select where they run.
	// With none, every job runs.
	Labels map[string]string
	// Store, if set, takes the place of the files' choice: "memory", "bolt:PATH",
	// or a URL whose scheme was given to [AddStoreURL].
	Store string
	// DataDir holds the embedded store, which is used if no other is chosen.
	// The default is [DefaultDataDir].
	DataDir string
}

func (o Options) envPrefix() string { return cmp.Or(o.EnvPrefix, DefaultEnvPrefix) }

// ErrNoJob says that there is neither a file nor a variable to load.
var ErrNoJob = errors.New("there is no configuration")

// An Error is one mistake: its Origin, which is a file or a variable, the Line and
// Column if there are any, the Path of the setting, and the Err that is the cause.
type Error = document.Error

// A Job is a configuration that has passed every check.
type Job struct {
	// Config is ready for [alerting.New] once it has a Store. It leaves out the
	// rules that are switched off, and the sources that no other rule reads.
	Config alerting.Config
	// Off counts the rules that are switched off.
	Off int
	// Warnings tell of anything that is allowed but may not be meant.
	Warnings []string
	// Reads and Sends say where events come from and where notifications go.
	Reads []Feed
	Sends []Endpoint
	// Statements describe those that Config runs.
	Statements []Statement
	// Routes are those of an engine made of Config.
	Routes []alerting.Route
	// Redundancy is nil unless the job is one of a pair.
	Redundancy *Redundancy
	// Served is nil unless the job is one file, of a format that has a [Service].
	Served *Served
	// LogLevel is the least that a runner is to log.
	LogLevel slog.Level

	store storeChoice

	// What a reload needs to know.
	recipe *recipe
	files  fileSet
	fixed  *Node
	whole  fingerprint
	parts  map[part]fingerprint
	trials map[string]*trial // by source
}

// IsIdle reports whether the job has nothing to do, as no rule is switched on.
func (j *Job) IsIdle() bool { return len(j.Config.Rules) == 0 }

// Load reads and checks a job. It opens no connection and creates no file. The
// error joins every mistake, each an [*Error] if it has a place.
func (r *Registry) Load(opts Options) (*Job, error) {
	b := newBuilder(r, newRecipe(opts))
	if _, err := b.load(false); err != nil {
		return nil, err
	}
	return b.job, nil
}

// Translate is the first half of [Registry.Load]: it makes one native document of the
// files, with its variables still to be filled in. It returns what it can even with an error.
func (r *Registry) Translate(opts Options) (Translation, error) {
	return newBuilder(r, newRecipe(opts)).read(false)
}

// LoadStore returns a job with no rules, whose store is the one that
// [Options.Store] or [Options.DataDir] names. It reads no file or variable.
func (r *Registry) LoadStore(opts Options) (*Job, error) {
	b := newBuilder(r, newRecipe(opts))
	b.job.Config.Functions, b.job.recipe = r.Functions, nil // there is nothing to reload
	b.chooseStore(nil, namespace{})
	if err := document.Join(b.mistakes...); err != nil {
		return nil, err
	}
	return b.job, nil
}

// Convert checks a job and writes it in the native format. It leaves ${NAME} as
// it is, so the variable need not be set. A secret that was written out in a file
// or in a <PREFIX>.<path> variable is written out again.
func (r *Registry) Convert(w io.Writer, opts Options) error {
	read, err := newBuilder(r, newRecipe(opts)).load(true)
	mistakes := slices.DeleteFunc(check.Split(err), func(err error) bool { return errors.Is(err, errUnset) })
	if len(mistakes) > 0 {
		return errors.Join(mistakes...)
	}
	for _, note := range read.Notes {
		if _, err := fmt.Fprintln(w, "#", note); err != nil {
			return err
		}
	}
	for _, section := range read.Native.All() {
		if err := writeSection(w, section); err != nil {
			return err
		}
	}
	return nil
}

// writeSection writes a top-level setting a few entries at a time, since the
// YAML library holds all that it has written.
func writeSection(w io.Writer, section *Node) error {
	const entriesAtOnce = 100
	for start := 0; start == 0 || start < len(section.Children); start += entriesAtOnce {
		some := *section
		some.Children = section.Children[start:min(start+entriesAtOnce, len(section.Children))]
		var written bytes.Buffer
		if err := document.NewMap(section.Place, "", &some).WriteYAML(&written); err != nil {
			return err
		}
		if start > 0 {
			written.Next(len(section.Key + ":\n"))
		}
		if _, err := written.WriteTo(w); err != nil {
			return err
		}
	}
	return nil
}

// load builds the job, and returns its mistakes with those of reading it.
func (b *builder) load(converting bool) (Translation, error) {
	read, readErr := b.read(converting)
	if b.report(readErr); read.Native != nil {
		expanded, expandErr := b.variables.expand(read.Native)
		b.report(expandErr)
		b.job.Warnings, b.job.Served, b.job.fixed = slices.Clone(read.Warnings), read.served, fixedIn(read.Native)
		b.build(expanded)
		if readErr == nil && expanded.Get("rules") == nil {
			b.report(expanded.Need("rules").Errorf("is required"))
		}
	}
	return read, b.variables.conceal(b.job.Warnings, document.Join(b.mistakes...))
}
