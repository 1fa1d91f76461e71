package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/ruletest"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/manual"
	"github.com/tocsin/tocsin/internal/schema/schematest"
)

// placeOf puts a snippet that shows part of a job where it belongs, by its first key.
func placeOf(key string) (format string, isNative bool) {
	switch key {
	case "sources", "sinks", "rules", "streams", "statements", "silences", "store", "redundancy", "capacity":
		return "{%s}", true
	case "send", "dedupe":
		return `{"rules": [{"from": "feed", %s}]}`, true
	case "auth", "sign":
		return `{"sinks": {"hook": {"http": {"url": "https://crm.example", %s}}}}`, true
	case "redis":
		return `{"sources": {"feed": {%s}}}`, true
	case "NAME":
		return `{"CONSUMER": {"STREAM_NAME": "s", "GROUP": "g"}, "DESTINATIONS": {"HTTP": [{%s}]}}`, false
	}
	return "{%s}", false
}

func TestJobsInTheDocsLoad(t *testing.T) {
	schema, blocks := runnersSchema(t), append(manual.Blocks(t, repository, "yaml"), manual.Blocks(t, repository, "json")...)
	t.Chdir(repository + "/examples/bam") // for the deployment that the page on BAM names
	for _, block := range blocks {
		t.Run(block.String(), func(t *testing.T) {
			if block.Language == "json" && !strings.Contains(block.Text, `"statements"`) { // an event or a message
				if _, err := event.Parse([]byte(block.Text)); err != nil {
					t.Error(err)
				}
				return
			}
			object := strings.Trim(string(parse(t, block.Text).AppendJSON(nil)), "[]") // or a list's one item
			firstKey := strings.Split(object, `"`)[1]
			if firstKey == "job" {
				runRuleTest(t, block.Text)
				return
			}
			place, isNative := placeOf(firstKey)
			written := fmt.Sprintf(place, object[1:len(object)-1])
			job := []*document.Node{parse(t, written)}
			if isNative {
				job = append(job, parse(t, restOfTheJob(t, written)))
				if err := schematest.Validate(t, schema, written); err != nil {
					t.Error(err)
				}
			}
			if _, err := registry().Load(config.Options{Documents: job, Environ: variablesFor(written)}); err != nil {
				t.Error(err)
			}
		})
	}
}

func parse(t *testing.T, text string) *document.Node {
	t.Helper()
	node, err := document.Parse("snippet", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

// restOfTheJob supplies the sources, sinks and rules that a snippet takes for granted.
// It also has a rule use each sink and stream that the snippet declares, since the loader skips what none does.
func restOfTheJob(t *testing.T, snippet string) string {
	t.Helper()
	var has struct{ Sources, Streams, Sinks map[string]struct{} }
	if err := json.Unmarshal([]byte(snippet), &has); err != nil {
		t.Fatal(err)
	}
	var sources, sinks, rules, send []string
	for _, name := range []string{"feed", "devices", "logins", "beats", "sensors", "plant", "checks", "hook"} {
		if _, declared := has.Sources[name]; !declared {
			sources = append(sources, fmt.Sprintf("%s: {file: {path: %[1]s.jsonl}}", name))
		}
	}
	for _, name := range []string{"crm", "chat", "topic"} {
		if _, declared := has.Sinks[name]; !declared {
			sinks = append(sinks, name+": {http: {url: 'https://crm.example'}}")
		}
	}
	for name := range has.Sinks {
		send = append(send, "{to: "+name+"}")
	}
	for _, name := range slices.Concat([]string{"feed"}, slices.Collect(maps.Keys(has.Streams))) {
		rules = append(rules, fmt.Sprintf("{name: r%d, from: %s, send: [{to: crm, name: own}, %s]}", len(rules), name, strings.Join(send, ", ")))
	}
	if silenced := regexp.MustCompile(`"rule":("[^"]+")`).FindStringSubmatch(snippet); silenced != nil {
		rules = append(rules, "{name: "+silenced[1]+", from: feed, send: [{to: crm}]}")
	}
	return fmt.Sprintf("{sources: {%s}, sinks: {%s}, rules: [%s]}", strings.Join(sources, ", "), strings.Join(sinks, ", "), strings.Join(rules, ", "))
}

// variablesFor gives each ${NAME} a value of the kind that its name suggests.
func variablesFor(text string) (environ []string) {
	for _, match := range regexp.MustCompile(`\$\{(\w*?([A-Z]+))\}`).FindAllStringSubmatch(text, -1) {
		value := "0123456789abcdef0123456789abcdef"
		switch match[2] {
		case "URL", "WEBHOOK":
			value = "https://hooks.example/in"
		case "DSN":
			value = "user:password@tcp(db.example:3306)/"
		case "SID":
			value = "AC" + value
		case "SECRET":
			value = "whsec_" + value
		case "PASSWORD":
			value = "12345678"
		}
		environ = append(environ, match[1]+"="+value)
	}
	return environ
}

// docsJob returns a directory with the tocsin.yaml that the pages' rule tests and transcripts speak of.
func docsJob(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tocsin.yaml"), []byte(`
sources: {disks: {file: {path: events.jsonl}}}
sinks: {crm: {http: {url: "https://crm.example/hook"}}}
rules:
  - {name: disk-full, from: disks, when: "site == 'oslo' AND used > 90", send: [{to: crm}]}
  - name: deleted
    from: disks
    when: action == 'DELETE'
    expire: {at: ts, after: 1h}
    dedupe: {key: id, for: 10m}
    send: [{to: crm, body: {device: "__stream__:id"}}]
`), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func runRuleTest(t *testing.T, text string) {
	t.Helper()
	file := filepath.Join(docsJob(t), "tocsin_test.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	ruletest.RunFiles(t, registry(), file)
}
