package admin_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

	"github.com/tocsin/tocsin/internal/child"
)

// A tab is a page in a browser of the test's own.
type tab struct {
	*rod.Page
	t *testing.T

	mu         sync.Mutex
	complaints []string
}

func newTab(t *testing.T) *tab {
	t.Helper()
	browser := rod.New().ControlURL(startChromium(t)).NoDefaultDevice().WithPanic(func(cause any) {
		t.Helper()
		t.Fatal(cause)
	}).MustConnect()
	t.Cleanup(func() { _ = browser.Timeout(10 * time.Second).Close() }) // or else it is killed
	b := &tab{Page: browser.MustPage().Timeout(3 * time.Minute), t: t}
	b.MustSetViewport(1360, 900, 1, false)
	go b.EachEvent(
		func(e *proto.LogEntryAdded) { b.complain(e.Entry.Text, e.Entry.URL) },
		func(e *proto.RuntimeConsoleAPICalled) { b.complain("console."+string(e.Type), e.Args[0].Description) },
		func(e *proto.RuntimeExceptionThrown) {
			b.complain("exception", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.PageJavascriptDialogOpening) { b.complain("a script ran", e.Message) },
	)()
	t.Cleanup(func() {
		for _, complaint := range b.takeComplaints() {
			t.Errorf("the browser reports: %s", complaint)
		}
	})
	return b
}

// startChromium returns the address of its debugger.
func startChromium(t *testing.T) string {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("TOCSIN_REQUIRE_SERVERS") != "1" {
		t.Skipf("no browser: %v", err)
	}
	profile := must(os.MkdirTemp("", "chromium")) //nolint:usetesting // its helpers may still be writing when it is removed
	cmd := exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server", "--hide-scrollbars",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-port=0", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it will not start as root otherwise
	}
	child.DieWithParent(cmd)
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatalf("chromium cannot be started: %v", err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var portAndPath []string
	eventually(t, "chromium listens", func() bool {
		text, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		portAndPath = strings.Fields(string(text))
		return len(portAndPath) == 2
	})
	return "ws://127.0.0.1:" + portAndPath[0] + portAndPath[1]
}

func (b *tab) complain(what, detail string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.complaints = append(b.complaints, fmt.Sprintf("%s (%s)", what, detail))
}

func (b *tab) takeComplaints() (taken []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken, b.complaints = b.complaints, nil
	return taken
}

// find waits for a visible element that has the text.
func (b *tab) find(selector, text string) *rod.Element {
	b.t.Helper()
	const search = `(selector, text) => [...document.querySelectorAll(selector)].find((e) => e.checkVisibility() && e.textContent.includes(text)) ?? null`
	found, err := b.Timeout(30 * time.Second).ElementByJS(rod.Eval(search, selector, text))
	if err != nil {
		b.t.Fatalf("no %s shows %q: %v; the page reads:\n%s", selector, text, err, b.MustElement("body").MustText())
	}
	return found
}

func (b *tab) click(selector, text string) {
	b.t.Helper()
	if err := b.find(selector, text).Click(proto.InputMouseButtonLeft, 1); err != nil {
		b.t.Fatalf("cannot click the %s that shows %q: %v", selector, text, err)
	}
}

func (b *tab) fill(name, text string) {
	b.t.Helper()
	b.find("[name="+name+"]", "").MustSelectAllText().MustInput(text)
}

func (b *tab) open(view string) {
	b.t.Helper()
	b.click("nav a", view)
	b.find("h1", view)
}
