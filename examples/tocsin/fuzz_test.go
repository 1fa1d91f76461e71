package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/ruletest"
)

// elsewhere matches what could make a loader search the machine or wait on a device.
var elsewhere = regexp.MustCompile(`\.\./|/(dev|proc|sys)\b|(^|[^\w}/.])/[^\s"']*[*?]`)

// FuzzFiles replaces one file of an example, and loads the job or the rule tests
// that it belongs to. Nothing is ever run.
func FuzzFiles(f *testing.F) {
	dir := f.TempDir()
	for name, from := range map[string]string{
		"bam": "../bam", "canal": "../canal", "floors": "../floors", "notifications": "../notifications",
		"runner": "testdata", "plant": "../../alerting/ruletest/testdata",
	} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(from)); err != nil {
			f.Fatal(err)
		}
	}
	files := []struct{ name, job, tests string }{
		{name: "bam/bam.yaml", tests: "bam/bam_test.yaml"},
		{name: "bam/deployment/busy_countries.xml", tests: "bam/bam_test.yaml"},
		{name: "bam/deployment/country_notifications.json", tests: "bam/bam_test.yaml"},
		{name: "bam/deployment/email.xml", tests: "bam/bam_test.yaml"},
		{name: "bam/deployment/plan.xml", tests: "bam/bam_test.yaml"},
		{name: "bam/deployment/sms.xml", tests: "bam/bam_test.yaml"},
		{name: "canal/values.yaml", tests: "canal/values_test.yaml"},
		{name: "floors/config.json", job: "floors/config.json"},
		{name: "floors/config_test.yaml", tests: "floors/config_test.yaml"},
		{name: "notifications/job.yaml", job: "notifications/job.yaml"},
		{name: "runner/bento.yaml", job: "runner/bento.yaml"},
		{name: "runner/history-processor.yaml", job: "runner/history-processor.yaml"},
		{name: "plant/plant.yaml", job: "plant/plant.yaml"},
		{name: "plant/plant_test.yaml", tests: "plant/plant_test.yaml"},
	}
	var originals [][]byte
	for i, file := range files {
		text, err := os.ReadFile(filepath.Join(dir, file.name))
		if err != nil {
			f.Fatal(err)
		}
		originals = append(originals, text)
		f.Add(uint(i), text)
	}
	r := registry()
	f.Fuzz(func(t *testing.T, i uint, text []byte) {
		if elsewhere.Match(text) {
			t.Skip("it names files outside the examples")
		}
		i %= uint(len(files))
		write := func(text []byte) {
			if err := os.WriteFile(filepath.Join(dir, files[i].name), text, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		write(text)
		defer write(originals[i])
		var err error
		if files[i].job != "" {
			err = r.Convert(io.Discard, config.Options{Files: []string{filepath.Join(dir, files[i].job)}, AllowHosts: []string{"crm"}})
		} else {
			_, err = ruletest.Load(r, filepath.Join(dir, files[i].tests))
		}
		if err != nil && err.Error() == "" {
			t.Error("an error says nothing")
		}
	})
}
