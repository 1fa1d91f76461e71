package ruletest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/textfile"
)

// Find returns the test files that paths stand for. A file is itself, and a directory
// is the files named *_test.yaml or *_test.yml in and beneath it, of which it must have one.
func Find(paths ...string) ([]string, error) {
	var files []string
	var errs []error
	for _, path := range paths {
		found, err := findIn(path)
		errs = append(errs, err)
		for _, file := range found {
			if !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files, errors.Join(errs...)
}

func findIn(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{filepath.Clean(root)}, nil
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch hidden := path != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return fmt.Errorf("%s: %w", root, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && (strings.HasSuffix(path, "_test.yaml") || strings.HasSuffix(path, "_test.yml")):
			files = append(files, filepath.Join(root, path))
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no file named *_test.yaml", root)
	}
	return files, err
}

// Load reads a test file and the job that it names. The job sees only the file's
// variables, and none of the process's. The error joins every mistake in either,
// each a [*config.Error] if it has a place.
func Load(registry *config.Registry, path string) (*Suite, error) {
	return load(path, func(f *testFile) (*subject, []string, error) {
		job, err := registry.Load(f.options())
		if errors.Is(err, config.ErrNoJob) {
			return nil, nil, errors.New("is required: name the job's files")
		} else if err != nil {
			return nil, nil, err
		}
		s, err := jobSubject(job)
		return s, job.Warnings, err
	})
}

// LoadAgainst is [Load] with cfg in place of any job that the file names.
func LoadAgainst(cfg alerting.Config, path string) (*Suite, error) {
	return load(path, func(*testFile) (*subject, []string, error) {
		s, err := configSubject(cfg)
		return s, nil, err
	})
}

func load(path string, newSubject func(*testFile) (s *subject, warnings []string, err error)) (*Suite, error) {
	root, parseErr := document.ReadFile(path)
	if root == nil {
		return nil, parseErr
	}
	if !root.Has("tests") && !root.Has("job") {
		return nil, root.Errorf("this is not a file of rule tests, which has the keys job and tests")
	}
	f := testFile{dir: filepath.Dir(path), mistakes: []error{parseErr}}
	f.report(document.Decode(root, &f))
	for i, name := range f.Job {
		f.Job[i] = f.resolve(name)
	}
	s, warnings, jobErr := newSubject(&f)
	f.report(root.Need("job").Locate(jobErr))
	var cases []Case
	for _, t := range f.Tests {
		cases = append(cases, f.caseOf(t))
	}
	suite, err := s.suite(cases)
	if f.report(root.Locate(inFilesTerms(root, err))); errors.Join(f.mistakes...) != nil {
		return nil, document.Join(f.mistakes...)
	}
	for i, t := range suite.Tests {
		t.node = root.Get("tests").Children[i]
	}
	suite.Files, suite.Warnings = f.Job, warnings
	return suite, nil
}

// inFilesTerms moves a mistake in an event's JSON to the mapping that it was made of.
func inFilesTerms(root *document.Node, err error) error {
	for _, mistake := range check.Split(err) {
		if field, ok := errors.AsType[*check.FieldError](mistake); ok {
			if entry, rest := root.Find(field.Field); rest == "json" && entry.Has("event") {
				field.Field = strings.TrimSuffix(field.Field, rest) + "event"
			}
		}
	}
	return err
}

// These types have the keys of the public ones. Where a file can write a value in
// more ways than Go can, a later field takes its key over.
type (
	testFile struct {
		Job        []string          `yaml:"job"`
		Env        map[string]string `yaml:"env"`
		EnvPrefix  string            `yaml:"env_prefix"`
		AllowHosts []string          `yaml:"allow_hosts"`
		Labels     map[string]string `yaml:"labels"`
		Start      time.Time         `yaml:"start"`
		Tests      []fileCase        `yaml:"tests"`

		dir      string
		mistakes []error
	}
	fileCase struct {
		Case   `yaml:",inline"`
		Events []fileEvent    `yaml:"events"`
		Expect *document.Node `yaml:"expect"`
	}
	fileEvent struct {
		Event  `yaml:",inline"`
		Inline *document.Node `yaml:"event"`
		At     *document.Node `yaml:"at"`
	}
	fileExpectation struct {
		Expectation `yaml:",inline"`
		At          *document.Node `yaml:"at"`
		Body        *document.Node `yaml:"body"`
		BodyHas     *document.Node `yaml:"body_has"`
	}
)

func (f *testFile) report(err error) { f.mistakes = append(f.mistakes, err) }

func (f *testFile) resolve(path string) string {
	path, _ = textfile.ExpandHome(path) // one that stays as it is will not be found
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.dir, path)
}

func (f *testFile) options() config.Options {
	opts := config.Options{Files: f.Job, EnvPrefix: f.EnvPrefix, AllowHosts: f.AllowHosts, Labels: f.Labels, Store: "memory"}
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		opts.Environ = append(opts.Environ, name+"="+strings.ReplaceAll(f.Env[name], "${TEST_DIR}", f.dir))
	}
	return opts
}

func (f *testFile) caseOf(from fileCase) Case {
	c := from.Case
	c.Start = cmp.Or(c.Start, f.Start)
	for _, e := range from.Events {
		c.Events = append(c.Events, f.eventOf(e, c.start()))
	}
	switch expect := from.Expect; {
	case expect == nil:
	case expect.Kind == document.List:
		var list []fileExpectation
		f.report(document.Decode(expect, &list))
		for i, x := range list {
			f.checkBlanks(expect.Children[i])
			c.Expect = append(c.Expect, f.expectationOf(x, c.start()))
		}
		c.ExpectNothing = len(list) == 0
	case strings.TrimSpace(expect.Text) == "nothing":
		c.ExpectNothing = true
	default:
		f.report(expect.Errorf(`must be a list, or the word "nothing"`))
	}
	return c
}

// checkBlanks refuses a key with no value, which would look like a check and be none.
func (f *testFile) checkBlanks(expectation *document.Node) {
	for _, n := range expectation.All() {
		isBlank := n.Kind == document.Null || n.Kind == document.String && n.Text == "" && n.Key != "body"
		if isBlank && document.Accepts[fileExpectation](n.Key) {
			f.report(n.Errorf("has no value; give it one or leave it out"))
		}
	}
}

func (f *testFile) eventOf(from fileEvent, start time.Time) Event {
	e := from.Event
	e.File, e.At = f.resolve(e.File), f.sinceStart(from.At, start)
	if n := from.Inline; n != nil {
		if e.JSON != "" {
			f.report(n.Errorf("cannot be set together with json"))
		} else if !isCollection(n) {
			f.report(n.Errorf("must be a mapping or a list; the key json takes text"))
		}
		e.JSON = string(unquoteNumbers(n).AppendJSON(nil))
	}
	return e
}

func (f *testFile) expectationOf(from fileExpectation, start time.Time) Expectation {
	x := from.Expectation
	x.At, x.Body, x.BodyHas = f.sinceStart(from.At, start), textOf(from.Body), textOf(from.BodyHas)
	x.EmptyBody = from.Body != nil && x.Body == ""
	return x
}

// sinceStart reads a duration, or a date and time.
func (f *testFile) sinceStart(n *document.Node, start time.Time) *time.Duration {
	var since time.Duration
	var at time.Time
	switch {
	case n == nil:
	case document.Decode(n, &since) == nil:
		return &since
	case document.Decode(n, &at) != nil:
		f.report(n.Errorf("must be the time since the start, such as 90s or 1h30m, or a date and time with its zone, such as 2027-03-01T22:00:00Z"))
	case at.Before(start):
		f.report(n.Errorf("is before the start, which is %s", start.Format(time.RFC3339)))
	default:
		return new(at.Sub(start))
	}
	return nil
}

func isCollection(n *document.Node) bool { return n.Kind == document.Map || n.Kind == document.List }

func textOf(n *document.Node) string {
	if n != nil && isCollection(n) {
		return string(n.AppendJSON(nil))
	}
	return n.Value()
}
