package ruletest

import (
	"errors"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
)

// A TB is a *testing.T or a *testing.B. This package does not import package
// testing, so that a runner can link it.
type TB[T any] interface {
	Helper()
	Error(args ...any)
	Run(name string, f func(T)) bool
}

// Run runs each case against cfg, as a subtest. It needs no Store.
func Run[T TB[T]](t T, cfg alerting.Config, cases ...Case) {
	t.Helper()
	suite, err := New(cfg, cases...)
	report(t, suite, err)
}

// RunJob is [Run] for a job that a registry has loaded.
func RunJob[T TB[T]](t T, job *config.Job, cases ...Case) {
	t.Helper()
	suite, err := NewForJob(job, cases...)
	report(t, suite, err)
}

// RunFiles runs the test files that [Find] finds, each against the job that it names.
// Each file is a subtest, and so is each test in it.
func RunFiles[T TB[T]](t T, registry *config.Registry, paths ...string) {
	t.Helper()
	reportFiles(t, paths, func(path string) (*Suite, error) { return Load(registry, path) })
}

// RunFilesAgainst is [RunFiles] with cfg in place of any job that the files name.
func RunFilesAgainst[T TB[T]](t T, cfg alerting.Config, paths ...string) {
	t.Helper()
	reportFiles(t, paths, func(path string) (*Suite, error) { return LoadAgainst(cfg, path) })
}

func reportFiles[T TB[T]](t T, paths []string, load func(path string) (*Suite, error)) {
	t.Helper()
	files, err := Find(paths...)
	if len(paths) == 0 {
		err = errors.New("ruletest: no file is named")
	}
	if err != nil {
		t.Error(err)
	}
	for _, path := range files {
		t.Run(path, func(t T) {
			t.Helper()
			suite, err := load(path)
			report(t, suite, err)
		})
	}
}

func report[T TB[T]](t T, suite *Suite, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
		return
	}
	for _, test := range suite.Tests {
		t.Run(test.Name(), func(t T) {
			t.Helper()
			for _, failure := range test.Run().Failures {
				t.Error(failure)
			}
		})
	}
}
