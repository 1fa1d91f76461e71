package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/cqltest"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/pulsartest"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/internal/tlsconf/tlstest"
)

// The settings that take a secret, as [garden.plant] and [garden.failures] fill them in.
// A trailing "TLS" is nothing, or a client's key.
const (
	httpLink  = `proxy: "http://me:<S>@HTTP", timeout: WAIT TLS`
	redisLink = `username: me, password: "<P>" TLS`
	sentinel  = `sentinel: {master: main, addresses: ["REDIS"], username: me, password: "<P>"}, password: "<P>" TLS`
	listener  = `address: "127.0.0.1:0", tls: {KEYPAIR}`
)

var (
	plantedSinks = []string{
		`http: {url: "http://me:<S>@HTTP/hook/<S>?token=<S>&q=<S>", headers: {X-Api-Key: "<P>"}, sign: {secrets: ["<W>"]}, timeout: WAIT TLS}`,
		`http: {url: "http://HTTP/basic", auth: {basic: {username: me, password: "<P>"}}, ` + httpLink + `}`,
		`http: {url: "http://HTTP/bearer", auth: {bearer: "<P>"}, timeout: WAIT}`,
		`http: {url: "http://HTTP/oauth", auth: {oauth2: {token_url: "http://HTTP/<S>?key=<S>", client_id: me, client_secret: "<P>", params: {client_assertion: "<S>"}}}, timeout: WAIT}`,
		`slack: {url: "http://HTTP/services/T1/B1/<S>", ` + httpLink + `}`,
		`discord: {url: "http://HTTP/api/webhooks/1/<S>", ` + httpLink + `}`,
		`teams: {url: "http://HTTP/workflows/run?sig=<S>", ` + httpLink + `}`,
		`pagerduty: {routing_key: "<S>00000000", url: "http://HTTP/<S>", ` + httpLink + `}`,
		`ngsi: {url: "http://me:<S>@HTTP/<S>", token: "<P>", entity: {type: Room, id: r1, attributes: [{name: text, type: string}]}, ` + httpLink + `}`,
		`sms: {to: ["+15550100"], timeout: WAIT, twilio: {account_sid: AC1, auth_token: "<S>", from: "+15550101", url: "http://HTTP/<S>", proxy: "http://me:<S>@HTTP" TLS}}`,
		`sms: {to: ["+15550100"], timeout: 300ms, smpp: {address: "HTTP", system_id: me, password: "SHORT" TLS}}`,
		`email: {host: 127.0.0.1, port: SMTP, security: SECURITY, username: me, password: "<P>", from: a@example.com, to: [b@example.com], timeout: WAIT TLS}`,
		`redis: {address: "REDIS", stream: out, ` + redisLink + `}`,
		`redis: {stream: out, ` + sentinel + `}`,
		`pulsar: {url: "PULSAR", topic: out, token: "<S>", timeout: 300ms TLS}`,
	}
	plantedSources = []string{
		`redis: {address: "REDIS", stream: in, group: g, ` + redisLink + `}`,
		`redis: {stream: in, group: g, ` + sentinel + `}`,
		`pulsar: {url: "PULSAR", topic: in, subscription: s, token: "<S>", timeout: 300ms TLS}`,
		`mysql: {dsn: "me:<P>@tcp(DATABASE)/db", tables: [db.t] TLS}`,
		`cassandra: {hosts: ["CASSANDRA"], username: me, password: "<P>", streams: [{name: rows}] TLS}`,
		`ngsi: {` + listener + `, host: "https://HTTP/<S>", entities: [{type: Room, id: r1, attributes: [{name: t, type: double}], providers: [{url: "http://me:<S>@HTTP/<S>", token: "<P>"}]}]}`,
	}
	// Listeners fail by what their callers send.
	plantedListeners = []string{
		`webhook: {` + listener + `, path: "/<S>", token: "<S>", secrets: ["<W>"]}`,
		`webhook: {` + listener + `, username: me, password: "<P>"}`,
		`webhook_router: {` + listener + `, path: "/<S>", token: "<S>", secrets: ["<W>"], by: kind, streams: [a]}`,
		`webhook_router: {` + listener + `, username: me, password: "<P>", by: kind, streams: [a]}`,
	}
	plantedOthers = []string{
		`store: {redis: {address: "REDIS", ` + redisLink + `}}`,
		`store: {redis: {` + sentinel + `}}`,
		`redundancy: {primary_url: "http://HTTP/<S>?key=<S>", token: "<S>", poll_period: 50ms, failover_threshold: 1}`,
	}
)

// failures returns, for each way in which servers fail, the pairs that lead drivers to them.
func (g *garden) failures() map[string][]string {
	t := g.t
	keys := tlstest.New(t)
	pem, err := os.ReadFile(keys.KeyFile)
	if err != nil {
		t.Fatal(err)
	}
	g.watch("the TLS key", strings.Split(string(pem), "\n")[1][24:])
	short := g.secret("the SMPP password")[:8] // the protocol takes no more
	keyPair := fmt.Sprintf("cert_file: %q, key_file: %q", keys.CertFile, keys.KeyFile)
	refusing := refusingAddress(t)
	pairs := func(http, redis, smtp, pulsar, cassandra string, more ...string) []string {
		return append(more, "HTTP", http, "REDIS", redis, "SMTP", smtp[strings.LastIndex(smtp, ":")+1:], "PULSAR", pulsar,
			"CASSANDRA", cassandra, "DATABASE", refusing, "KEYPAIR", keyPair, "SHORT", short, "SECURITY", "none", " TLS", "", "WAIT", "300ms")
	}
	all := func(address string, more ...string) []string {
		return pairs(address, address, address, "pulsar://"+address, address, more...)
	}
	hangsUp := serveTCP(t, echoSMTP)
	return map[string][]string{
		"refused": all(refusing),
		"stalled": all(serveTCP(t, stall)),
		"tls":     all(hangsUp, " TLS", ", tls: {"+keyPair+"}", "http://HTTP", "https://"+hangsUp, "PULSAR", "pulsar+ssl://"+hangsUp, "SECURITY", "tls"),
		"denied": pairs(startEcho(t), serveTCP(t, echoRedis), serveTCP(t, echoSMTP),
			pulsartest.Start(t, pulsartest.Options{Token: "other"}).URL, cqltest.Start(t, cqltest.Options{Username: "me", Password: "other"}).Addr(),
			"WAIT", "20s"), // these answers quote the secrets, so a slow machine must not miss them
	}
}

// everyPlace returns each of the settings in a job of its own.
func everyPlace() (jobs []string) {
	const source, sink, rules = "sources: {in: {file: {path: events.jsonl}}}\n", "sinks: {out: {log: {}}}\n", "rules: [{from: in, send: [{to: out}]}]\n"
	for _, s := range plantedSinks {
		jobs = append(jobs, source+"sinks: {out: {"+s+"}}\n"+rules)
	}
	for _, s := range slices.Concat(plantedSources, plantedListeners) {
		jobs = append(jobs, "sources: {in: {into: all, "+s+"}}\n"+sink+strings.Replace(rules, "in", "all", 1))
	}
	for _, s := range plantedOthers {
		jobs = append(jobs, s+"\n"+source+sink+rules)
	}
	return jobs
}

func TestSecretsArePlantedInEverySettingThatTakesOne(t *testing.T) {
	g := newGarden(t)
	planted := map[string]bool{}
	var note func(path string, n *document.Node)
	note = func(path string, n *document.Node) {
		planted[path] = planted[path] || len(g.find(string(n.AppendJSON(nil)))) > 0 || n.Key == "key_file"
		for _, child := range n.All() {
			if path == ".sources" || path == ".sinks" || n.Kind == document.List {
				note(path+".*", child)
			} else {
				note(path+"."+child.Key, child)
			}
		}
	}
	pairs := g.failures()["tls"]
	for _, job := range everyPlace() {
		doc, err := document.Parse("job.yaml", []byte(g.plant(job, pairs...)))
		if err != nil {
			t.Fatal(err)
		}
		note("", doc)
	}

	text, err := registry().Schema(nil)
	var root schemaNode
	if err != nil || json.Unmarshal(text, &root) != nil {
		t.Fatal("the schema cannot be read: ", err)
	}
	settings := map[string]bool{}
	root.collect("", settings)
	driver := regexp.MustCompile(`^\.(sources|sinks|store|redundancy)\b`)
	carrier := regexp.MustCompile(`(url|uri|dsn|proxy|headers|params|bearer)$`)
	// These name fields and headers, or take a URL with nothing but a host and port.
	harmless := regexp.MustCompile(`\.(key_field|webhook(_router)?\.headers|pulsar\.url)$`)
	checked := 0
	for _, path := range slices.Sorted(maps.Keys(settings)) {
		name := path[strings.LastIndex(path, ".")+1:]
		if driver.MatchString(path) && (redact.IsSecretName(name) || carrier.MatchString(name)) && !harmless.MatchString(path) {
			if checked++; !planted[path] {
				t.Errorf("%s looks as if it takes a secret; plant one there", path[1:])
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d such settings were found in the schema", checked)
	}
}

type schemaNode struct {
	Properties           map[string]*schemaNode
	AdditionalProperties *schemaNode
	Items                *schemaNode
	AnyOf, OneOf, AllOf  []*schemaNode
}

// UnmarshalJSON takes true and false, which are schemas too, for empty ones.
func (n *schemaNode) UnmarshalJSON(data []byte) error {
	type plain schemaNode
	if data[0] != '{' {
		return nil
	}
	return json.Unmarshal(data, (*plain)(n))
}

func (n *schemaNode) collect(path string, settings map[string]bool) {
	if n == nil {
		return
	}
	for name, property := range n.Properties {
		settings[path+"."+name] = true
		property.collect(path+"."+name, settings)
	}
	n.AdditionalProperties.collect(path+".*", settings)
	n.Items.collect(path+".*", settings)
	for _, other := range slices.Concat(n.AnyOf, n.OneOf, n.AllOf) {
		other.collect(path, settings)
	}
}
