package dms

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

const (
	defaultHost  = "127.0.0.1"
	defaultPort  = 6379
	sentinelPort = 26379
)

// mainBlock keeps the settings that this package knows. The rest of the service
// shares the block, so another key is a mistake only if it looks like a typo.
func (t *translator) mainBlock(written *document.Node) *document.Node {
	if written == nil || written.Kind != document.Map {
		t.report(document.Decode(written, &redisSpec{}))
		return nil
	}
	unused := slices.DeleteFunc(document.Keys[redisSpec](), written.Has)
	block := document.NewMap(written.Place, "")
	for _, setting := range written.Children {
		switch {
		case document.Accepts[redisSpec](setting.Key):
			block = block.With(unlessEmpty(setting))
		case document.Accepts[redisSpec](strings.ToUpper(setting.Key)) && written.Has(strings.ToUpper(setting.Key)):
			t.report(setting.AtKey().Errorf("is given twice, in different letter case"))
		case check.Suggest(setting.Key, slices.Values(unused)) != "":
			t.report(setting.Unknown("key", unused))
		default:
			t.warnings = append(t.warnings, setting.AtKey().Errorf("is not a key that Tocsin knows, and is ignored").Error())
		}
	}
	return block
}

// ruleBlock returns the settings that apply to a rule. A block that names a
// server inherits nothing, so that one server's password never goes to another.
func (t *translator) ruleBlock(own, main *document.Node) *document.Node {
	if own.Kind == document.Null && main != nil {
		return main
	}
	if own.Kind != document.Map {
		t.report(document.Decode(own, &redisSpec{}))
	}
	settings := make([]*document.Node, len(own.Children))
	for i, setting := range own.Children {
		settings[i] = unlessEmpty(setting)
	}
	block := document.NewMap(own.Place, "", settings...)
	t.report(document.Decode(block, &redisSpec{}))
	if main == nil || block.Has("HOST") || block.Has("SENTINEL_ADDRESSES") {
		return block
	}
	return main.With(slices.DeleteFunc(block.Children, func(n *document.Node) bool { return !document.Accepts[redisSpec](n.Key) })...)
}

// A connection is a REDIS block in native terms.
type connection struct {
	// server tells one server and database from another. It holds no secret.
	server   string
	settings *document.Node
}

func (t *translator) connect(block *document.Node) connection {
	var spec redisSpec
	t.report(document.Decode(block, &spec))
	var where, db *document.Node
	var server string
	if spec.IsSentinel {
		where, server = t.sentinel(block, &spec)
	} else {
		where, server = t.address(block, &spec)
	}
	if spec.DB != 0 {
		db = document.NewInt(block.Need("DB").Place, "db", spec.DB)
	}
	username, password := credentials(block, "USERNAME", "PASSWORD")
	return connection{
		server:   server + "/" + strconv.Itoa(spec.DB),
		settings: document.NewMap(block.Place, "redis", where, username, password, db),
	}
}

// credentials keeps a place for the password that a username needs.
func credentials(block *document.Node, usernameKey, passwordKey string) (username, password *document.Node) {
	if !block.Has(usernameKey) {
		return nil, block.Get(passwordKey).As("password")
	}
	return block.Get(usernameKey).As("username"), block.Need(passwordKey).As("password")
}

func (t *translator) address(block *document.Node, spec *redisSpec) (setting *document.Node, server string) {
	host := cmp.Or(strings.Trim(spec.Host, "[] "), defaultHost)
	if spec.Port.Or(defaultPort) == 0 {
		t.report(spec.Port.Node.Errorf("must be from 1 to 65535"))
	}
	if strings.Count(host, ":") == 1 || strings.ContainsAny(host, "/@") {
		t.report(block.Need("HOST").Errorf("must be only a host's name or address; the port goes in PORT"))
	}
	port := strconv.Itoa(int(cmp.Or(spec.Port.Value, defaultPort)))
	setting = document.NewText(block.Need("HOST").Place, "address", net.JoinHostPort(host, port))
	if host = strings.ToLower(host); host == "localhost" {
		host = defaultHost
	}
	return setting, net.JoinHostPort(host, port)
}

func (t *translator) sentinel(block *document.Node, spec *redisSpec) (setting *document.Node, server string) {
	written := t.require(block.Need("SENTINEL_ADDRESSES"), "addresses")
	addresses := strings.FieldsFunc(strings.Join(spec.SentinelAddresses, ","), func(r rune) bool {
		return r == ',' || r == ';' || unicode.IsSpace(r)
	})
	items := make([]*document.Node, len(addresses))
	for i, address := range addresses {
		if !strings.Contains(address, ":") {
			addresses[i] = net.JoinHostPort(address, strconv.Itoa(sentinelPort))
		}
		items[i] = document.NewText(written.Place, "", addresses[i])
	}
	username, password := credentials(block, "SENTINEL_USERNAME", "SENTINEL_PASSWORD")
	setting = document.NewMap(block.Place, "sentinel",
		t.require(block.Need("SENTINEL_MASTER_NAME"), "master"),
		document.NewList(written.Place, "addresses", items...),
		username, password,
	)
	slices.Sort(addresses)
	return setting, strings.ToLower(strings.Join(addresses, ",")) + "/" + url.QueryEscape(spec.SentinelMaster)
}

// readers are the sources: one for each server, database, stream and group.
// Two for the same would split its events between them.
type readers struct {
	entries []*document.Node
	// firstBlock is the REDIS block of the first entry.
	firstBlock *document.Node

	byName      map[string]reader
	connections map[*document.Node]connection
	// servers holds the first server seen for each stream and group.
	servers map[string]string
}

type reader struct {
	index int
	// on says that the entry has the settings of a rule that is switched on.
	on bool
}

// reader returns the rule's "from", and adds that source if it is new. The name
// goes into idempotency keys, so it depends on nothing but what the source reads.
func (t *translator) reader(rule document.Located[ruleSpec], block *document.Node, on bool) *document.Node {
	r := &t.readers
	if r.byName == nil {
		*r = readers{
			firstBlock: block, byName: map[string]reader{},
			connections: map[*document.Node]connection{}, servers: map[string]string{},
		}
	}
	conn, ok := r.connections[block]
	if !ok {
		if conn = t.connect(block); on {
			r.connections[block] = conn
		}
	}
	spec, consumer := rule.Value.Consumer, rule.Node.Need("CONSUMER")
	stream, group := t.require(consumer.Need("STREAM_NAME"), "stream"), t.require(consumer.Need("GROUP"), "group")
	wait := t.duration(spec.BlockTimeout, "block")
	reads := url.QueryEscape(spec.Stream) + "/" + url.QueryEscape(spec.Group)
	name := reads + "@" + conn.server

	known, ok := r.byName[name]
	if !ok {
		known.index, r.entries = len(r.entries), append(r.entries, nil)
	}
	if !ok || on && !known.on {
		r.entries[known.index] = document.NewMap(consumer.Place, name, conn.settings.With(stream, group, wait))
		r.byName[name] = reader{known.index, on}
		if other := r.servers[reads]; on && other == "" {
			r.servers[reads] = conn.server
		} else if on {
			t.warnings = append(t.warnings, fmt.Sprintf(
				"%s: %s is read at both %s and %s; if that is one database, write it one way, or its events are split between the rules",
				consumer.Position(), reads, other, conn.server))
		}
	}
	return document.NewText(consumer.Place, "from", name)
}
