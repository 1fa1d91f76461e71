package manual_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/tocsin/tocsin/internal/manual"
)

// TestInstalling gets the last commit in each way that docs/install.md gives. Each has a module
// cache of its own, filled from the machine's, so nothing is downloaded and nothing is left behind.
func TestInstalling(t *testing.T) {
	if os.Getenv("TOCSIN_LARGE") != "1" {
		t.Skip("builds the runner from nothing; set TOCSIN_LARGE=1")
	}
	checkout := must(filepath.Abs(repository))
	if err := exec.CommandContext(t.Context(), "git", "-C", checkout, "rev-parse", "HEAD").Run(); err != nil {
		t.Skipf("needs git and a checkout: %v", err)
	}
	here, bare := shell{t: t, dir: checkout}, filepath.Join(t.TempDir(), "tocsin.git")
	here.run("git", "clone", "--quiet", "--bare", "--no-tags", checkout, bare)
	commit, seconds, _ := strings.Cut(here.run("git", "--git-dir", bare, "log", "-1", "--format=%H %ct"), " ")
	version := module.PseudoVersion("", "", time.Unix(must(strconv.ParseInt(seconds, 10, 64)), 0), commit[:12])
	dependencies, buildCache := fileURL(filepath.Join(here.run("go", "env", "GOMODCACHE"), "cache", "download")), here.run("go", "env", "GOCACHE")

	newcomer := func(t *testing.T, env ...string) shell {
		s := shell{t: t, dir: t.TempDir(), env: append([]string{
			"GOENV=off", "GOWORK=off", "GOTOOLCHAIN=local", "GOSUMDB=off", "GOPRIVATE=", "GONOPROXY=", "GOPROXY=" + dependencies,
			"GOMODCACHE=" + t.TempDir(), "GOBIN=" + t.TempDir(), "GOCACHE=" + buildCache, "CGO_ENABLED=0",
			"GOFLAGS=-modcacherw -trimpath", // so that the cache can be removed, and its path costs no rebuild
			"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		}, env...)}
		s.run("go", "mod", "init", "example/alerts")
		return s
	}

	t.Run("beside a checkout", func(t *testing.T) {
		s := newcomer(t)
		s.run("go", "mod", "edit", "-replace", modulePath+"="+checkout)
		s.runTheREADME()
	})
	t.Run("from a module zip", func(t *testing.T) {
		var archive bytes.Buffer
		if err := zip.CreateFromVCS(&archive, module.Version{Path: modulePath, Version: version}, checkout, commit, ""); err != nil {
			t.Fatal(err)
		}
		proxy := t.TempDir()
		for name, text := range map[string]string{
			"list":            version + "\n",
			version + ".info": `{"Version": "` + version + `"}`,
			version + ".mod":  here.run("git", "show", commit+":go.mod") + "\n",
			version + ".zip":  archive.String(),
		} {
			writeFile(t, filepath.Join(proxy, modulePath, "@v", name), text)
		}
		writeFile(t, filepath.Join(proxy, modulePath, "@latest"), `{"Version": "`+version+`"}`)
		s := newcomer(t, "GOPROXY="+fileURL(proxy)+","+dependencies)
		s.runTheREADME()
		s.installTheRunner(version)
	})
	t.Run("from a git URL", func(t *testing.T) {
		s := newcomer(t, "GOPRIVATE="+modulePath,
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+fileURL(bare)+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath)
		s.runTheREADME()
		s.installTheRunner(version)
	})
}

func (s shell) runTheREADME() {
	s.t.Helper()
	readme := programs(s.t, manual.Read(s.t, repository, "README.md"))[0]
	writeFile(s.t, filepath.Join(s.dir, "main.go"), readme.Text)
	s.run("go", "mod", "tidy")
	readme.wantOutput(s.t, s.run("go", "run", "."))
}

func (s shell) installTheRunner(version string) {
	s.t.Helper()
	s.run("go", "install", modulePath+"/examples/tocsin@latest")
	runner := filepath.Join(s.run("go", "env", "GOBIN"), "tocsin")
	if got := s.run(runner, "--version"); !strings.HasPrefix(got, "tocsin version "+version+" ") {
		s.t.Errorf("got %q, want version %s", got, version)
	}
	s.run(runner, "test", must(filepath.Abs(repository+"/examples/notifications/job_test.yaml")))
}

func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }
