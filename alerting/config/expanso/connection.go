package expanso

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/redisconn"
)

// connectionKeys are those that every Redis component has.
const connectionKeys = "url kind master tls"

// connection returns a Redis component's server as the native driver's settings.
func (t *translator) connection(settings *document.Node) *document.Node {
	url := settings.Need("url")
	at := url.Place
	native := document.NewMap(at, "redis")
	if t.require(url) == nil {
		return native.With(url.As("address"))
	}
	cfg, addresses, err := parseURLs(decode(t, url, ""))
	if err != nil {
		t.report(url.Locate(err))
		return native.With(&document.Node{Key: "address", Place: at})
	}
	list := document.NewList(at, "addresses")
	for _, address := range addresses {
		list.Children = append(list.Children, document.NewText(at, "", address))
	}
	switch decode(t, carry(settings.Get("kind"), ""), "simple") {
	case "cluster":
		native = native.With(list, document.NewBool(at, "cluster", true))
	case "failover":
		native = native.With(document.NewMap(at, "sentinel", settings.Need("master"), list))
	case "simple":
		native = native.With(list.Children[0].As("address"))
	default:
		t.report(settings.Need("kind").Errorf("must be one of simple, cluster, failover"))
	}
	if cfg.DB != 0 {
		native = native.With(document.NewInt(at, "db", cfg.DB))
	}
	tls := t.tls(settings.Get("tls"))
	if tls == nil && cfg.TLS != nil {
		tls = document.NewMap(at, "tls")
	}
	return native.With(t.partOf(url, "username", cfg.Username), t.partOf(url, "password", cfg.Password), tls)
}

// parseURLs reads URLs with commas between them. The last has the credentials, as in Bento.
func parseURLs(text string) (last redisconn.Config, addresses []string, err error) {
	for url := range strings.SplitSeq(text, ",") {
		if strings.Contains(url, "?") {
			return last, nil, errors.New("options in a Redis URL are not supported")
		}
		if last, err = redisconn.ParseURL(withoutHost.ReplaceAllString(oldScheme.ReplaceAllString(url, "redis:"), "${1}localhost$2")); err != nil {
			return last, nil, err
		}
		addresses = append(addresses, last.Address)
	}
	return last, addresses, nil
}

var (
	oldScheme      = regexp.MustCompile(`^\s*tcp:`)
	withoutHost    = regexp.MustCompile(`(//|@)(:\d+(?:/\d*)?)$`)
	nativeVariable = regexp.MustCompile(`\$\{[^}]+\}`)
	variableName   = regexp.MustCompile(`[\w.]+`)
	credentials    = regexp.MustCompile(`^\w+://(?P<username>[^:@,]*):?(?P<password>[^@,]*)@[^@,]*$`)
)

// partOf returns a part of url as the variable that it came from, so that converting
// the file does not print a password. Where no variable is just that part, a
// converted file gets a new one.
func (t *translator) partOf(url *document.Node, key, value string) *document.Node {
	if value == "" {
		return nil
	}
	used := nativeVariable.FindAllString(url.Text, -1)
	for _, name := range used {
		if written := document.NewText(url.Place, key, name); decode(t, written, "") == value {
			return written
		}
	}
	if !t.Converting || used == nil || spellsOut(url.Text, key) {
		return config.Literal(document.NewText(url.Place, key, value))
	}
	var words []string
	for _, written := range used {
		words = append(words, variableName.FindString(written))
	}
	name := strings.Join(append(words, strings.ToUpper(key)), "_")
	if note := fmt.Sprintf("Set %s to the %s in the Redis URL of line %d, without percent-encoding.", name, key, url.Line); !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
	return document.NewText(url.Place, key, "${"+name+"}")
}

// spellsOut reports whether no variable has a share in the username or password of url.
func spellsOut(url, part string) bool {
	found := credentials.FindStringSubmatch(nativeVariable.ReplaceAllLiteralString(url, "$"))
	if found == nil {
		return false
	}
	written := found[credentials.SubexpIndex(part)]
	return written != "" && !strings.Contains(written, "$")
}

// tls returns nil unless the block is enabled.
func (t *translator) tls(settings *document.Node) *document.Node {
	if !t.enabled(settings, keys{used: "skip_cert_verify root_cas_file client_certs", refused: "root_cas enable_renegotiation"}) {
		return nil
	}
	native := document.NewMap(settings.Place, "tls",
		carry(settings.Get("skip_cert_verify"), "insecure_skip_verify"), carry(settings.Get("root_cas_file"), "ca_file"))
	for i, cert := range t.list(settings.Get("client_certs")) {
		if i > 0 {
			t.report(cert.Errorf("only one client certificate is supported"))
		} else if t.block(cert, keys{used: "cert_file key_file", refused: "cert key password"}) {
			native = native.With(carry(cert.Get("cert_file"), "cert_file"), carry(cert.Get("key_file"), "key_file"))
		}
	}
	return native
}

// enabled checks a block that has no effect unless its key enabled is true.
func (t *translator) enabled(settings *document.Node, k keys) bool {
	on := decode(t, settings.Get("enabled"), false)
	if k.used += " enabled"; !on {
		k.harmless, k.refused = k.refused, ""
	}
	return t.block(settings, k) && on
}
