package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/document"
)

const chart = "../../deploy/helm/event-canal"

// helm runs a command that needs no cluster, with each setting after --set.
func helm(t *testing.T, settings []string, args ...string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil {
		if os.Getenv("TOCSIN_REQUIRE_SERVERS") == "1" {
			t.Fatalf("TOCSIN_REQUIRE_SERVERS is set: %v", err)
		}
		t.Skip(err)
	}
	for _, setting := range settings {
		args = append(args, "--set", setting)
	}
	cmd := exec.CommandContext(t.Context(), "helm", args...)
	cmd.Env = []string{"HOME=" + t.TempDir()} // and so no cluster's address
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// A release is the objects that the chart renders, by "kind/name".
type release map[string]*document.Node

func render(t *testing.T, settings []string) release {
	t.Helper()
	if out, err := helm(t, settings, "lint", "--strict", chart); err != nil {
		t.Fatalf("helm lint: %v\n%s", err, out)
	}
	out, err := helm(t, settings, "template", "canal", chart)
	if err != nil {
		t.Fatalf("helm template: %v\n%s", err, out)
	}
	objects := release{}
	for text := range strings.SplitSeq(strings.TrimPrefix(out, "---\n"), "\n---\n") {
		object, err := document.Parse("release.yaml", []byte(text))
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		objects[object.Get("kind").Value()+"/"+object.Get("metadata").Get("name").Value()] = object
	}
	return objects
}

// tocsin runs a command with the files and the variables that the pod would have.
func (r release) tocsin(t *testing.T, command string) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range r["ConfigMap/canal"].Get("data").Children {
		if err := os.WriteFile(filepath.Join(dir, file.Key), []byte(file.Value()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	container := r["StatefulSet/canal"].Get("spec").Get("template").Get("spec").Get("containers").Children[0]
	cmd := exec.CommandContext(t.Context(), "tocsin", command)
	for _, arg := range container.Get("args").Children {
		if name, isFile := strings.CutPrefix(arg.Value(), "/etc/tocsin/"); isFile {
			cmd.Args = append(cmd.Args, filepath.Join(dir, name))
		}
	}
	secret := map[string]string{
		"MYSQL_DSN": "canal:secret@tcp(db.example:3306)/", "PULSAR_TOKEN": "secret",
		"REDUNDANCY_TOKEN": "secret", "STORE_URL": "redis://:secret@cache.example/1",
	}
	cmd.Env = []string{"GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), "GORACE=" + os.Getenv("GORACE")}
	for _, variable := range container.Get("env").Children {
		key := variable.Get("valueFrom").Get("secretKeyRef").Get("key").Value()
		cmd.Env = append(cmd.Env, variable.Get("name").Value()+"="+secret[key])
	}
	out, err := cmd.CombinedOutput()
	if err != nil || strings.Contains(string(out), "warning:") {
		t.Fatalf("tocsin %s: %v\n%s", command, err, out)
	}
	return string(out)
}

func TestTheChartRendersJobsThatPassTheCheck(t *testing.T) {
	const primaryURL = "http://canal-polls.zone1:8470"
	for name, c := range map[string]struct {
		settings, inJob []string
		shared, polled  bool
	}{
		"defaults": {inJob: []string{"Event.Events", "persistent://assure1/event/canal"}},
		"settings": {
			settings: []string{"configData.LOG_LEVEL=DEBUG", "configData.MYSQL_SERVER_ID=4000000000", "configData.PUBLISH_DELETES=true"},
			inJob:    []string{"log_level: DEBUG", "server_id: 4000000000", "deletes: true"},
		},
		"primary": {settings: []string{"redundancy.enabled=true"}, inJob: []string{":8470", "poll_period: 5s"}, polled: true},
		"secondary": {
			settings: []string{"redundancy.enabled=true", "configData.REDUNDANCY_PRIMARY_URL=" + primaryURL},
			inJob:    []string{primaryURL, "failover_threshold: 4"},
		},
		"replicas": {settings: []string{"replicas=2", "store.shared=true"}, inJob: []string{"store: ${STORE_URL}"}, shared: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := render(t, c.settings)
			r.tocsin(t, "check")
			job := r.tocsin(t, "convert")
			for _, want := range c.inJob {
				if !strings.Contains(job, want) {
					t.Errorf("the job lacks %q:\n%s", want, job)
				}
			}
			if paired := slices.Contains(c.settings, "redundancy.enabled=true"); paired != strings.Contains(job, "redundancy:") {
				t.Errorf("redundancy is wanted: %v, but the job is:\n%s", paired, job)
			}
			if claims := r["StatefulSet/canal"].Get("spec").Has("volumeClaimTemplates"); claims == c.shared {
				t.Errorf("claims a volume: %v, with a shared store: %v", claims, c.shared)
			}
			if polled := r["Service/canal-polls"] != nil; polled != c.polled {
				t.Errorf("has a Service for polls: %v, want %v", polled, c.polled)
			}
		})
	}
}

func TestTheChartRefusesWhatWouldLeakOrRepeat(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"replicas=2": "set store.shared=true",
		"replicas=2,store.shared=true,redundancy.enabled=true": "each side of a redundant pair is one replica",
		"configData.MYSQL_DSN=dsn":                             "put it in the Secret canal",
		"configData.REDUNDANCY_ENABLED=true":                   "use redundancy.enabled",
	} {
		if out, err := helm(t, []string{settings}, "template", "canal", chart); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s: got %v, want %q in:\n%s", settings, err, want, out)
		}
	}
}
