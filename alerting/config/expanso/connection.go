package expanso

import (
	"errors"
	"regexp"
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
)

// partOf returns a part of url as the variable that it came from, if there is
// one, so that converting the file does not print a password.
func (t *translator) partOf(url *document.Node, key, value string) *document.Node {
	if value == "" {
		return nil
	}
	for _, name := range nativeVariable.FindAllString(url.Text, -1) {
		if written := document.NewText(url.Place, key, name); decode(t, written, "") == value {
			return written
		}
	}
	return config.Literal(document.NewText(url.Place, key, value))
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
