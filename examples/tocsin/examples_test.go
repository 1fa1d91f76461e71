package main

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting/ruletest"
	"github.com/tocsin/tocsin/internal/document"
)

const repository = "../.."

// isJob goes by the top-level keys, as the runner does.
func isJob(path string) bool {
	keys := []string{"rules", "sources", "sinks"}
	for _, format := range registry().Formats {
		keys = append(keys, format.Keys...)
	}
	root, _ := document.ReadFile(path)
	isPartOfOne := root.Has("payloadData") // a stream's definition, which a BAM job reads
	return slices.ContainsFunc(keys, root.Has) && !isPartOfOne
}

func TestEveryExampleHasRuleTestsThatPass(t *testing.T) {
	var jobs, tests, tested []string
	err := filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		switch name := filepath.Base(path); {
		case err != nil || path == repository:
			return err
		case entry.IsDir() && (name == "testdata" || name == "internal" || name[0] == '.'): // fixtures, not examples
			return fs.SkipDir
		case strings.HasSuffix(name, "_test.yaml"):
			tests = append(tests, path)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) && isJob(path):
			jobs = append(jobs, path)
		}
		return nil
	})
	if err != nil || len(jobs) < 5 {
		t.Fatalf("found the jobs %q: %v", jobs, err)
	}
	for _, path := range tests {
		if suite, err := ruletest.Load(registry(), path); err == nil { // or else RunFiles says why
			tested = append(tested, suite.Files...)
		}
	}
	for _, job := range jobs {
		if !slices.Contains(tested, job) {
			t.Errorf("%s has no rule test; write %s_test.yaml", job, strings.TrimSuffix(job, filepath.Ext(job)))
		}
	}
	ruletest.RunFiles(t, registry(), tests...)
}

func TestRuleTestsOfAHistoryProcessorFile(t *testing.T) {
	ruletest.RunFiles(t, registry(), "testdata/history-processor_test.yaml")
}
