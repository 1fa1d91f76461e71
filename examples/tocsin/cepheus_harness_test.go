package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
)

// A site is a runner in the place of Cepheus, between a provider and a broker.
type site struct {
	*testing.T
	provider, broker *ngsitest.Server
	address, dir     string
	environ          []string
	runner           *runner
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return &site{T: t, provider: ngsitest.New(t), broker: ngsitest.New(t), address: vacantAddress(t), dir: t.TempDir()}
}

var portsTaken atomic.Int32

// vacantAddress is for a host, which must be known before the runner listens on it. Its
// port is below those that the system hands out, or another socket might get it meanwhile.
func vacantAddress(t *testing.T) string {
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", 20000+(os.Getpid()*101+int(portsTaken.Add(1)))%10000)
		if l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address); err == nil && l.Close() == nil {
			return address
		}
	}
	t.Fatal("found no vacant port")
	return ""
}

// sheds is a configuration: the mean humidity of each barn's pens, as soon as it changes.
const sheds = `{
  "host": "http://localhost:8080",
  "in": [{
    "id": "Pen.*", "type": "Pen", "isPattern": true, "providers": ["http://localhost:8081"],
    "attributes": [
      {"name": "humidity", "type": "double", "metadata": [{"name": "unit", "type": "string"}]},
      {"name": "barn", "type": "string"}
    ]
  }],
  "out": [{
    "id": "AnyBarn", "type": "Barn", "brokers": [{"url": "http://localhost:8082", "authToken": "hay-s3cret-hay"}],
    "attributes": [{"name": "humidity", "type": "double", "metadata": [{"name": "unit", "type": "string"}]}]
  }],
  "statements": ["insert into Barn select barn as id, avg(humidity) as humidity, humidity_unit from Pen.win:time(1 hour) group by barn"]
}`

var anyOrigin = regexp.MustCompile(`https?://[^/"]+`)

// local edits a configuration, and then points every URL in it at the site's own servers.
func (s *site) local(text string, edits ...string) string {
	s.Helper()
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(text, edits[i]) {
			s.Fatalf("the configuration has no %s", edits[i])
		}
		text = strings.ReplaceAll(text, edits[i], edits[i+1])
	}
	return anyOrigin.ReplaceAllStringFunc(text, func(origin string) string {
		switch origin {
		case "http://localhost:8080":
			return "http://" + s.address
		case "http://localhost:8081":
			return s.provider.URL
		default:
			return s.broker.URL
		}
	})
}

func (s *site) file(text string) string {
	path := filepath.Join(s.dir, "config.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
	return path
}

func (s *site) run(args ...string) {
	s.Helper()
	s.runner = start(s.T, s.environ, append([]string{"run", "--data-dir", s.dir}, args...)...)
	s.broker.Await("the runner to answer", func() bool {
		return strings.Contains(s.runner.log(), "the configuration that was") || strings.Contains(s.runner.log(), "waiting for one") ||
			strings.Contains(s.runner.log(), "post it again")
	})
}

func (s *site) runEmpty(args ...string) {
	s.Helper()
	s.run(append(args, "--await-config", "--listen", s.address)...)
}

func (s *site) kill() {
	_ = s.runner.cmd.Process.Kill()
	_ = s.runner.cmd.Wait()
}

func (s *site) stop() { s.runner.stop(syscall.SIGTERM) }

// command runs one that is not run, and returns all that it prints.
func (s *site) command(args ...string) (string, error) {
	cmd := exec.CommandContext(s.Context(), "tocsin", append(args, "--data-dir", s.dir)...)
	cmd.Env = append(os.Environ(), s.environ...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// call may be used by several goroutines. The headers are names and values.
func (s *site) call(method, path, body string, headers ...string) (status int, reply string) {
	s.Helper()
	req, err := http.NewRequestWithContext(s.Context(), method, "http://"+s.address+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	req.Close = true // the next runner would not know the connection
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(text)
}

// want makes a call whose reply must have that status and hold that text.
func (s *site) want(status int, text, method, path, body string, headers ...string) string {
	s.Helper()
	got, reply := s.call(method, path, body, headers...)
	if got != status || !strings.Contains(reply, text) {
		s.Fatalf("%s %s %v: got %d %s, want %d with %q", method, path, headers, got, reply, status, text)
	}
	return reply
}

const (
	configPath = "/v1/admin/config"
	updatePath = "/v1/updateContext"
	allIsOK    = `"code":"200"`
)

func (s *site) post(text string, headers ...string) {
	s.Helper()
	s.want(http.StatusCreated, "", http.MethodPost, configPath, text, headers...)
}

func (s *site) update(e ngsitest.Entity, headers ...string) {
	s.Helper()
	s.want(http.StatusOK, allIsOK, http.MethodPost, updatePath, updateOf(e), headers...)
}

// entity takes its attributes as names and values. A name with _unit is the one before's metadata.
func entity(kind, id string, attributes ...string) ngsitest.Entity {
	e := ngsitest.Entity{Type: kind, ID: id, Attributes: ngsitest.Attributes{}}
	for i := 0; i < len(attributes); i += 2 {
		value := ngsitest.Attribute{Type: "string", Value: attributes[i+1]}
		if name, ok := strings.CutSuffix(attributes[i], "_unit"); ok {
			a := e.Attributes[name]
			a.Metadata = ngsitest.Attributes{"unit": value}
			e.Attributes[name] = a
		} else {
			e.Attributes[attributes[i]] = value
		}
	}
	return e
}

func pen(barn string, humidity int) ngsitest.Entity {
	return entity("Pen", "Pen1", "barn", barn, "humidity", fmt.Sprint(humidity), "humidity_unit", "percent")
}

func updateOf(e ngsitest.Entity) string {
	text, _ := json.Marshal(listed(e.Attributes))
	return fmt.Sprintf(`{"contextElements":[{"id":%q,"type":%q,"isPattern":"false","attributes":%s}],"updateAction":"UPDATE"}`, e.ID, e.Type, text)
}

func listed(attributes ngsitest.Attributes) (list []map[string]any) {
	for name, a := range attributes {
		list = append(list, map[string]any{"name": name, "type": a.Type, "value": a.Value, "metadatas": listed(a.Metadata)})
	}
	return list
}

func (s *site) awaitValue(at *ngsitest.Server, id, attribute, value string) ngsitest.Entity {
	s.Helper()
	at.Await(fmt.Sprintf("%s to have the %s %s", id, attribute, value), func() bool { return at.Entity(id).Attributes[attribute].Text() == value })
	return at.Entity(id)
}

func (s *site) awaitHumidity(barn, value string) ngsitest.Entity {
	s.Helper()
	return s.awaitValue(s.broker, barn, "humidity", value)
}

func (s *site) awaitSubscriptions(n int) []ngsitest.Subscription {
	s.Helper()
	s.provider.Await(fmt.Sprint(n, " subscriptions"), func() bool { return len(s.provider.Subscriptions()) == n })
	return s.provider.Subscriptions()
}

// awaitEventOut waits for a row of an output with no brokers.
func (s *site) awaitEventOut(rule, row string) {
	s.Helper()
	s.runner.awaitLog(fmt.Sprintf("msg=EventOut rule=%s body=%q", rule, row))
}

func tenantHeaders(service, path string) []string {
	return []string{"Fiware-Service", service, "Fiware-ServicePath", path}
}
