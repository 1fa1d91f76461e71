package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// A Format is another system's kind of file. The packages below this one each
// provide one, and do no more than translate it into the native format.
type Format struct {
	// Name is the format's name in messages.
	Name string
	// Keys are top-level keys, any of which marks a file as of this format.
	Keys []string
	// Extension, such as ".xml", marks the files that are not YAML or JSON, for Parse to read.
	Extension string
	Parse     func(path string, data []byte) (*Node, error)
	// Translate is given all of a job's files in this format at once. When the job
	// has no file at all it is given none, and may make one out of variables.
	// It returns as much as it can even with an error, so that later checks run too.
	Translate func(Input) (Translation, error)
	// Serve, if not nil, returns what runs a job that is one file of this format.
	// Such a job runs all its sources and statements, even if no rule reads them.
	Serve func(Hosting) (Service, error)
}

// An Input is what a [Format] translates.
type Input struct {
	Files []*Node
	// Variables are those named <PREFIX>.<path>.
	Variables []Variable
	// Labels are [Options.Labels].
	Labels map[string]string

	// Converting says that the translation will be printed rather than run.
	Converting bool

	builder *builder
}

// Glob is [filepath.Glob] for further files that the format reads. A change to
// them, or to which there are, is then one to the job.
func (in Input) Glob(pattern string) ([]string, error) { return in.builder.glob(pattern) }

// ReadFile parses one of those files. After a mistake it may return a tree too.
func (in Input) ReadFile(path string) (*Node, error) { return in.builder.readFile(path) }

// Variable returns the text ${name}, or nil if that variable is unset or blank. As it
// is filled in only when the job is built, a converted file does not hold the value.
func (in Input) Variable(name string) *Node {
	if strings.TrimSpace(in.builder.variables.values[name]) == "" {
		return nil
	}
	return document.NewText(document.Place{Origin: name}, name, "${"+name+"}")
}

// Expand returns n with each ${NAME} replaced. It is for a setting that steers the
// translation: any other keeps its variables, so that a converted file does too.
func (in Input) Expand(n *Node) (*Node, error) {
	expanded, err := in.builder.variables.expand(n)
	var errs []error
	for _, mistake := range check.Split(err) {
		if e, ok := errors.AsType[*Error](mistake); ok {
			e.Err = errors.New(e.Err.Error()) // no longer errUnset, which Convert forgives
		}
		errs = append(errs, mistake)
	}
	return expanded, errors.Join(errs...)
}

// A Translation is what a [Format] makes of its input.
type Translation struct {
	// Native is a document in the native format, or nil for none. Its nodes keep
	// the places of those that they came from. Its settings, such as the store,
	// give way to those of a native file.
	Native *Node
	// Warnings tell of anything that the user may not expect.
	Warnings []string
	// Notes are lines of comment for the top of a converted file.
	Notes []string

	served *Served
}

// Literal returns n with every ${ escaped, for a format in which that is plain text.
func Literal(n *Node) *Node {
	return n.Rewrite(func(text *Node) string { return strings.ReplaceAll(text.Text, "${", "$${") })
}

// read turns the files and variables into one native document. That is nil
// only after a mistake that leaves nothing to check.
func (b *builder) read(converting bool) (job Translation, err error) {
	r, opts := b.Registry, b.opts
	var (
		errs    []error
		native  []*Node
		foreign = make([][]*Node, len(r.Formats))
	)
	files := slices.Clone(opts.Documents)
	for _, path := range opts.Files {
		file, err := b.readFile(path)
		files, errs = append(files, file), append(errs, err)
	}
	for _, file := range files {
		if file == nil {
			continue
		}
		if i := slices.IndexFunc(r.Formats, func(f Format) bool { return hasAny(file, f.Keys) }); i >= 0 {
			foreign[i] = append(foreign[i], file)
		} else if hasAny(file, nativeKeys()) {
			native = append(native, file)
		} else {
			errs = append(errs, r.unknownFormat(file))
		}
	}

	var m merger
	for _, file := range native {
		errs = append(errs, m.add(file, false))
	}
	vars := document.Variables(opts.envPrefix(), opts.Environ)
	if len(vars) > 0 && len(native) == len(files) && len(native) > 0 {
		job.Warnings = append(job.Warnings, fmt.Sprintf("%s and the like are ignored: native files read variables as ${NAME}", vars[0].Name))
	}
	for i, format := range r.Formats {
		if len(foreign[i]) == 0 && len(files) > 0 {
			continue
		}
		if format.Serve != nil && len(files) == 1 {
			job.served = &Served{format, files[0]}
		} else if format.Serve != nil && len(files) > 1 {
			job.Warnings = append(job.Warnings, fmt.Sprintf("a %s file that is one of several runs as a fixed job, with no configuration API", format.Name))
		}
		t, err := format.Translate(Input{Files: foreign[i], Variables: vars, Labels: opts.Labels, Converting: converting, builder: b})
		errs, job.Warnings, job.Notes = append(errs, err), append(job.Warnings, t.Warnings...), append(job.Notes, t.Notes...)
		if t.Native != nil {
			errs = append(errs, m.add(t.Native, true))
		}
	}
	if err = errors.Join(errs...); err == nil && m.job == nil {
		err = fmt.Errorf("%w: name a file, or set variables whose names start with %q", ErrNoJob, opts.envPrefix()+".")
	}
	job.Native = m.job
	return job, err
}

func hasAny(file *Node, keys []string) bool {
	return file.Kind == document.Map && slices.ContainsFunc(keys, file.Has)
}

func (r *Registry) unknownFormat(file *Node) error {
	if file.Kind == document.Null {
		return file.Errorf("is empty")
	}
	known, expected := nativeKeys(), `"rules" (native)`
	for _, format := range r.Formats {
		known = append(known, format.Keys...)
		expected += fmt.Sprintf(" or %q (%s)", format.Keys[0], format.Name)
	}
	for _, child := range file.Children {
		if file.Kind == document.Map && check.Suggest(child.Key, slices.Values(known)) != "" {
			return child.Unknown("key", known)
		}
	}
	return file.Errorf("cannot tell the format: expected the top-level key %s", expected)
}
