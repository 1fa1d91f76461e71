package expanso

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
)

const (
	defaultPath = "/post"
	// defaultAddress has Bento's port. Bento itself listens on every interface.
	defaultAddress = "127.0.0.1:4195"
)

// input adds the job's sources, and returns the "from" that names their stream.
func (t *translator) input(j job, written *document.Node) *document.Node {
	settings := t.component(written, "input", "label processors", "http_server", "redis_streams")
	switch {
	case settings == nil:
		return unmade(written, "from")
	case settings.Key == "http_server":
		t.sources = append(t.sources, document.NewMap(settings.Place, j.name, t.webhook(settings, j.pipeline.Get("http"))))
	case !t.redisStreams(j, settings):
		return &document.Node{Key: "from", Place: settings.Need("streams").Place}
	}
	return document.NewText(settings.Place, "from", j.name)
}

func (t *translator) webhook(settings, service *document.Node) *document.Node {
	t.block(settings, keys{
		used:     "address path allowed_verbs timeout cert_file key_file ws_path sync_response",
		harmless: "ws_welcome_message ws_rate_limit_message",
		refused:  "rate_limit cors",
	})
	if path := settings.Get("ws_path"); !isIdle(path) && path.Text != "/post/ws" {
		t.refuse(path, "there is no WebSocket listener")
	}
	t.syncResponse(settings.Get("sync_response"))

	path := cmp.Or(carry(settings.Get("path"), "path"), document.NewText(settings.Place, "path", defaultPath))
	if strings.Count(path.Text, "{") > strings.Count(path.Text, "${") {
		t.report(path.Errorf("a parameter in a path is not supported"))
	} else if strings.HasSuffix(path.Text, "/") {
		t.warn(path.Place, "only this path takes events, where Bento would serve those beneath it too")
	}

	server := settings
	if carry(settings.Get("address"), "") == nil {
		server = t.serviceServer(settings, service)
	}
	address := carry(server.Get("address"), "address")
	if address == nil {
		address = document.NewText(settings.Place, "address", defaultAddress)
		t.warn(settings.Place, "has no address, so the default is %s, which other machines cannot reach; set address, or use --listen", defaultAddress)
	}
	return document.NewMap(settings.Place, "webhook",
		address, path,
		carry(settings.Get("allowed_verbs"), "methods"),
		carry(settings.Get("timeout"), "timeout"),
		unlessBare(document.NewMap(cmp.Or(server, settings).Place, "tls",
			carry(server.Get("cert_file"), "cert_file"), carry(server.Get("key_file"), "key_file"))),
	)
}

// serviceServer checks the top-level http block, for an input that shares its server.
func (t *translator) serviceServer(input, service *document.Node) *document.Node {
	t.block(service, keys{used: "enabled address root_path cert_file key_file", harmless: "debug_endpoints", refused: "cors basic_auth"})
	if !decode(t, service.Get("enabled"), true) {
		t.report(input.Need("address").Errorf("is required, as http.enabled is false"))
	}
	if cert := carry(input.Get("cert_file"), ""); cert != nil {
		t.report(cert.Errorf("has no effect without address; set that too, or move this to the http block"))
	}
	if root := carry(service.Get("root_path"), ""); root != nil && root.Text != "/bento" && root.Text != "/benthos" {
		t.refuse(root, "put the prefix in the input's path")
	}
	return service
}

// syncResponse lets only the default reply pass.
func (t *translator) syncResponse(settings *document.Node) {
	t.block(settings, keys{used: "status headers", refused: "metadata_headers"})
	if status := settings.Get("status"); status != nil && status.Text != "200" {
		t.refuse(status, "an event that is taken is answered 200")
	}
	for _, header := range settings.Get("headers").All() {
		if !strings.EqualFold(header.Key, "Content-Type") {
			t.refuse(header, "")
		}
	}
}

// redisStreams adds a source for each stream, and reports whether there was one.
// They all feed the job's stream, so that an event is a duplicate whichever it came by.
func (t *translator) redisStreams(j job, settings *document.Node) bool {
	t.block(settings, keys{
		used:     connectionKeys + " streams body_key consumer_group client_id start_from_oldest timeout",
		harmless: "limit commit_period create_streams auto_replay_nacks",
	})
	if oldest := settings.Get("start_from_oldest"); !decode(t, oldest, true) {
		t.report(oldest.Errorf("false is not supported; remove it, and first make the group with XGROUP CREATE STREAM GROUP $"))
	}
	at := settings.Place
	shared := t.connection(settings).With(
		settings.Need("consumer_group").As("group"),
		carry(settings.Get("client_id"), "consumer"),
		carry(settings.Get("timeout"), "block"),
		cmp.Or(carry(settings.Get("body_key"), "field"), document.NewText(at, "field", "body")),
	)
	seen := map[string]bool{}
	for _, stream := range t.list(t.require(settings.Need("streams"))) {
		name := j.name + "/streams/" + url.QueryEscape(decode(t, stream, ""))
		if !seen[name] {
			t.sources = append(t.sources, document.NewMap(at, name, shared.With(stream.As("stream")), document.NewText(at, "into", j.name)))
		}
		seen[name] = true
	}
	return len(seen) > 0
}
