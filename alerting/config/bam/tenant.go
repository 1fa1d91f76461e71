package bam

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

const (
	defaultKeyspace = "BAM_UTIL_KS"
	cqlPort         = 9042
)

var notInIdentifier = regexp.MustCompile(`^(\d)|[^\pL\pM\p{Nd}_]`)

// A tenant has streams that no other can see. The default one has no name.
type tenant struct {
	*job
	name, prefix string
	defined      map[string]*stream
}

type stream struct {
	id string // name:version
	at document.Place
	// fields are meta, correlation and payload in that order, each a name over its type.
	fields, payload    []*document.Node
	exported, imported bool
}

func (j *job) addTenant(name string, keyspace *document.Node, files []*document.Node) {
	t := &tenant{job: j, name: name, defined: map[string]*stream{}}
	if name != "" {
		t.prefix = name + "/"
	}
	var plans, formatters []*document.Node
	var hive *document.Node
	for _, file := range files {
		plans, formatters = append(plans, elements(file, "executionPlan")...), append(formatters, elements(file, "eventFormatter")...)
		list := cmp.Or(file.Get("streamDefinitions"), file.Get("streamManagerConfiguration"))
		switch {
		case file.Has("executionPlan"), file.Has("eventFormatter"):
		case file.Has("configuration") && hive != nil:
			t.report(file.Errorf("the receiver's credentials already come from %s", hive.Origin))
		case file.Has("configuration"):
			hive = file.Get("configuration")
		case list != nil, file.Has("streamDefinition"):
			for _, definition := range elements(cmp.Or(list, file), "streamDefinition") {
				t.define(definition)
			}
		case file.Has("payloadData"), file.Has("metaData"):
			t.define(file)
		default:
			t.report(file.Errorf("is not a stream definition, an execution plan, an event formatter or hive-site.xml"))
		}
	}
	for _, plan := range plans {
		t.addPlan(plan)
	}
	for _, formatter := range formatters {
		t.addFormatter(formatter)
	}
	if inputs := t.declareStreams(); len(inputs) > 0 {
		t.addPoller(keyspace, inputs)
		t.addReceiver(hive, inputs)
	}
}

// define takes a definition in JSON or XML.
func (t *tenant) define(n *document.Node) {
	s := &stream{id: t.need(n, "name") + ":" + cmp.Or(n.Get("version").Value(), "1.0.0"), at: n.Place}
	s.payload = t.fields(n.Get("payloadData"), "")
	s.fields = slices.Concat(t.fields(n.Get("metaData"), "meta_"), t.fields(n.Get("correlationData"), "correlation_"), s.payload)
	first := map[string]*document.Node{}
	for _, f := range s.fields {
		if earlier := first[f.Key]; earlier != nil {
			t.report(f.Errorf("the field %s is repeated; it is first set on line %d", f.Key, earlier.Line))
		}
		first[f.Key] = cmp.Or(first[f.Key], f)
	}
	if earlier := t.defined[s.id]; earlier != nil {
		t.report(n.Errorf("the stream %s is already defined at %s", s.id, earlier.at.Position()))
	}
	t.defined[s.id] = s
}

func (t *tenant) fields(section *document.Node, prefix string) (fields []*document.Node) {
	for _, n := range section.All() {
		name, kind := t.need(n, "name"), strings.ToLower(t.need(n, "type"))
		kind = cmp.Or(map[string]string{"boolean": "bool", "integer": "int"}[kind], kind, "string")
		fields = append(fields, literal(n.Place, prefix+name, kind))
	}
	return fields
}

// find returns the stream that an element refers to, or nil after a mistake.
func (t *tenant) find(n *document.Node, nameKey string) *stream {
	id := t.need(n, nameKey) + ":" + t.need(n, "version")
	if t.defined[id] == nil {
		t.report(n.Errorf("no file defines the stream %q%s", id, check.Suggest(id, maps.Keys(t.defined))))
	}
	return t.defined[id]
}

// identifier returns a name that a query can use, and that stands for nothing else in the job.
func (t *tenant) identifier(at document.Place, name string) string {
	name = t.prefix + name
	id := notInIdentifier.ReplaceAllString(name, "_$1")
	if other, taken := t.identifiers[id]; taken && other != name {
		t.report(at.Errorf("%q and %q differ only in punctuation; rename one", name, other))
	}
	t.identifiers[id] = name
	return id
}

// declareStreams returns those that are fed from outside, rather than by a plan.
func (t *tenant) declareStreams() (inputs []*stream) {
	for _, id := range slices.Sorted(maps.Keys(t.defined)) {
		s := t.defined[id]
		var from *document.Node
		if !s.exported {
			inputs, from = append(inputs, s), literal(s.at, "from", t.prefix+id)
		}
		if s.imported || s.exported {
			t.streams = append(t.streams, document.NewMap(s.at, t.identifier(s.at, id), from, document.NewMap(s.at, "fields", s.fields...)))
		}
	}
	return inputs
}

func (t *tenant) addPoller(keyspace *document.Node, inputs []*stream) {
	if !t.polling {
		return
	}
	streams := document.NewList(t.at, "streams")
	for _, s := range inputs {
		fields := document.NewList(s.at, "fields")
		for _, f := range s.payload {
			fields.Children = append(fields.Children, document.NewMap(f.Place, "", literal(f.Place, "name", f.Key), f.As("type")))
		}
		name, version, _ := strings.Cut(s.id, ":")
		streams.Children = append(streams.Children, document.NewMap(s.at, "", literal(s.at, "name", name), literal(s.at, "version", version), fields))
	}
	defaults := document.NewMap(t.at, "cassandra",
		document.NewList(t.at, "hosts", document.NewText(t.at, "0", "127.0.0.1")), document.NewText(t.at, "keyspace", defaultKeyspace),
		document.NewInt(t.at, "port", cqlPort), document.NewText(t.at, "period", "5s"),
		document.NewInt(t.at, "page_size", 1000), document.NewText(t.at, "consistency", "quorum"))
	t.addSource("notifications", t.over(defaults, t.Cassandra).With(t.port, keyspace, streams))
}

func (t *tenant) addReceiver(hive *document.Node, inputs []*stream) {
	const properties = "notification.task.receiver."
	username, password := property(hive, properties+"username"), property(hive, properties+"password")
	switch {
	case hive == nil && t.polling:
		return
	case hive == nil:
		for _, s := range inputs { // nothing feeds them on this node
			t.streams = append(t.streams, document.NewMap(s.at, t.prefix+s.id))
		}
		return
	case username == nil || password == nil:
		t.report(hive.Errorf("needs the properties %[1]susername and %[1]spassword", properties))
		return
	}
	streams := document.NewList(t.at, "streams")
	for _, s := range inputs {
		streams.Children = append(streams.Children, literal(s.at, "", s.id))
	}
	path := cmp.Or(t.Receiver.Get("path").Value(), "/events")
	if t.name != "" {
		path = "/t/" + t.name + path
	}
	t.receiving = true
	t.addSource("receiver", t.over(document.NewMap(t.at, "webhook_router"), t.Receiver).With(
		document.NewText(t.at, "path", path), document.NewText(t.at, "by", "streamId"), streams,
		literal(username.Place, "username", username.Text), literal(password.Place, "password", password.Text),
	))
}

func (t *tenant) addSource(name string, driver *document.Node) {
	t.sources = append(t.sources, document.NewMap(t.at, t.prefix+name, driver, document.NewText(t.at, "prefix", t.prefix)))
}

// over returns the defaults with a driver's written settings, if any, in their place.
func (j *job) over(defaults, written *document.Node) *document.Node {
	if written != nil && written.Kind != document.Map {
		j.report(written.Errorf("must be %v, not %v", document.Map, written.Kind))
	}
	return defaults.With(written.All()...)
}
