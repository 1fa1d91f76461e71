package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting/config"
)

// plantedForeign are files in the other formats, with the settings that take a secret there.
var plantedForeign = map[string]string{
	"history.yaml": `
REDIS: {HOST: 127.0.0.1, PORT: SMTP, USERNAME: me, PASSWORD: "<P>"}
ALERTING:
  ALLOWED: true
  RULES:
    - ALLOWED: true
      CONSUMER: {GROUP: g, STREAM_NAME: in}
      REDIS: {IS_SENTINEL: true, SENTINEL_MASTER_NAME: main, SENTINEL_ADDRESSES: ["@redis"], SENTINEL_PASSWORD: "<P>"}
      DESTINATIONS:
        HTTP:
          - URL: "http://me:<S>@@http/<S>"
            HEADERS:
              X-Api-Key: "<P>"
            ARGS: {token: "<S>"}
          - {URL: "http://@http/a", AUTH: {BASIC: {USERNAME: me, PASSWORD: "<P>"}}, SIGN: {SECRETS: ["<W>"]}}
          - {URL: "http://@http/b", AUTH: {BEARER: "<S>"}}
          - {URL: "http://@http/c", AUTH: {OAUTH2: {TOKEN_URL: "http://@http/<S>", CLIENT_ID: me, CLIENT_SECRET: "<P>"}}}
`,
	"bento.yaml": `
input:
  redis_streams: {url: "redis://me:<S>@REDIS/1", streams: [in], consumer_group: g}
output:
  http_client:
    url: "http://HTTP/<S>?key=<S>"
    proxy_url: "http://me:<S>@HTTP"
    headers:
      X-Api-Key: "<P>"
    basic_auth: {enabled: true, username: me, password: "<P>"}
`,
	"expanso.yaml": `
name: alerts
type: pipeline
config:
  input:
    http_server: {address: "127.0.0.1:0", path: "/<S>"}
  pipeline:
    processors:
      - dedupe: {cache: seen, key: "${! this.text }"}
  cache_resources:
    - {label: seen, redis: {url: "redis://:<S>@REDIS", default_ttl: 1h}}
  output:
    http_client:
      url: "http://HTTP/desk"
      oauth2: {enabled: true, client_key: me, client_secret: "<P>", token_url: "http://HTTP/<S>"}
`,
	"canal.yaml": `
configData:
  MYSQL_DSN: "me:<P>@tcp(REDIS)/"
  PULSAR_URL: "PULSAR"
  PULSAR_TOKEN: "<S>"
  REDUNDANCY_PRIMARY_URL: "http://HTTP/<S>"
  REDUNDANCY_TOKEN: "<S>"
`,
	"cepheus.json": `{"host": "http://HTTP",
"in": [{"type": "Room", "id": "r1", "attributes": [{"name": "t", "type": "double"}], "providers": [{"url": "http://HTTP/<S>", "authToken": "<P>"}]}],
"out": [{"type": "Floor", "id": "f1", "attributes": [{"name": "t", "type": "double"}], "brokers": [{"url": "http://me:<S>@HTTP/<S>", "authToken": "<P>"}]}],
"statements": ["insert into Floor select id, t from Room"]}`,
	"bam.yaml": `
bam:
  files: ["DEPLOYMENT/*", "HIVE"]
  cassandra: {hosts: ["CASSANDRA"], username: me, password: "<P>"}
  email: {host: 127.0.0.1, port: SMTP, from: a@example.com, username: me, password: "<P>"}
  sms:
    smpp: {address: "HTTP", system_id: me, password: "SHORT"}
  receiver: {address: "127.0.0.1:0"}
`,
}

const plantedHive = `<configuration>
<property><name>notification.task.receiver.username</name><value>me</value></property>
<property><name>notification.task.receiver.password</name><value><S></value></property>
<property><name>javax.jdo.option.ConnectionPassword</name><value><S></value></property>
</configuration>`

func (g *garden) plantForeign(name string, pairs []string) string {
	text := plantedForeign[name]
	if name == "history.yaml" { // whose own keys are spelled as two of the pairs are
		pairs = append([]string{"REDIS:", "REDIS:", "HTTP:", "HTTP:", "@http", g.plant("HTTP", pairs...), "@redis", g.plant("REDIS", pairs...)}, pairs...)
	}
	return g.plant(text, append([]string{
		"PULSAR_", "PULSAR_", "DEPLOYMENT", g.deployment(), "HIVE", g.write("hive-site.xml", g.plant(plantedHive)),
	}, pairs...)...)
}

// slips are what people make of a key and its value, which has no quotes here.
var slips = []string{
	`KEYx: "VALUE"`, `KEY: ["VALUE", 1]`, `KEY: {"VALUE"}`, `KEY: {a: "VALUE"}`, `KEY:VALUE`, `KEY=VALUE`, `KEY VALUE`, `VALUE`,
	`KEY: "VALUE`, `KEY: VALUE"`, `KEY: "VALUE" x`, `KEY: "VALUE\q"`, "KEY: \"VALUE\"\n\tx: [", `KEY: "VALUE", KEY: "VALUE"`,
	`KEY: *VALUE`, `KEY: !VALUE`, `KEY: &VALUE`, `KEY: @VALUE`, `KEY: !!int "VALUE"`, `KEY: |VALUE`,
	`KEY: " VALUE"`, `KEY: "VALUE%zz"`, `KEY: "VALUE\n\0"`, `KEY: "x:VALUE"`, `KEY: "VALUE${"`, `KEY: "VALUE{{"`, `KEY: "VALUE${! }"`,
}

var setting = regexp.MustCompile(`"?([\w-]+)"?: \[?"([^"\n]*)"\]?`)

func TestSecretsStayOutOfMistakes(t *testing.T) {
	g := newGarden(t)
	pairs := g.failures()["refused"]
	files := map[string]string{}
	for i, job := range everyPlace() {
		files[fmt.Sprint("job", i, ".yaml")] = g.plant(job, pairs...)
	}
	for name := range plantedForeign {
		files[name] = g.plantForeign(name, pairs)
	}
	runner, mistakes := registry(), 0
	load := func(name, text string) string {
		job, err := runner.Load(config.Options{Files: []string{g.write(name, text)}})
		if err != nil {
			mistakes++
			return err.Error()
		}
		return fmt.Sprint(job.Warnings, job.Reads, job.Sends)
	}
	for name, text := range files {
		before := mistakes
		if said := load(name, text); mistakes > before {
			t.Errorf("%s is wrong as it is: %s\n%s", name, said, text)
		}
		for _, at := range setting.FindAllStringSubmatchIndex(text, -1) {
			key, value := text[at[2]:at[3]], text[at[4]:at[5]]
			if len(g.find(value)) == 0 {
				continue
			}
			for _, slip := range slips {
				if len(value) < 20 && (slip == `VALUE` || slip == `KEY: {"VALUE"}`) {
					continue // nothing tells a short word in a key's place from a misspelled key
				}
				wrong := text[:at[0]] + strings.NewReplacer("KEY", key, "VALUE", value).Replace(slip) + text[at[1]:]
				g.search(fmt.Sprintf("%s with %q for %s", name, slip, key), load(name, wrong))
			}
			// A password with a character that ends the host, and a value in the wrong place.
			g.search(name+" with a slash in "+key, load(name, text[:at[4]]+strings.Replace(value, "@", "/@", 1)+text[at[5]:]))
		}
	}
	if mistakes < 1000 {
		t.Errorf("only %d of the slips were mistakes", mistakes)
	}

	for _, slip := range []string{"<S>&", "<S><", "<S>&<S>;", "<<S>>", "<S></valu>"} {
		g.search("hive-site.xml with "+slip, load("hive-site.xml", g.plant(strings.Replace(plantedHive, "<S>", slip, 1))), "hive-site.xml")
	}
	for _, misplaced := range []string{
		`redis: {address: "redis://me:<S>@REDIS", stream: s}`,
		`redis: {addresses: ["me:<S>@REDIS"], cluster: true, stream: s}`,
		`pulsar: {url: "pulsar://me:<S>@REDIS", topic: t}`,
		`email: {host: "smtp://me:<S>@REDIS", from: a@example.com}`,
		`http: {url: "http://HTTP", tls: {cert_file: c.pem, key_file: "-----BEGIN PRIVATE KEY-----\n<S>\n-----END PRIVATE KEY-----"}}`,
	} {
		job := "sources: {in: {file: {path: e}}}\nsinks: {out: {" + misplaced + "}}\nrules: [{from: in, send: [{to: out}]}]"
		g.command(nil, "", "check", g.write("misplaced.yaml", g.plant(job, pairs...)))
	}
}
