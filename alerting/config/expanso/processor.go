package expanso

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/template/bloblang"
)

// forever is the life of a key in a cache that never expires.
const forever = "3650d"

// A cache is what dedupe needs of one: the keys themselves go in the job's store.
type cache struct {
	// life is the native "for".
	life *document.Node
	// redis is set on a Redis cache.
	redis *document.Node
	used  bool
}

// steps translates the processors of the sections, in order.
func (t *translator) steps(j job, sections ...*document.Node) (steps []*document.Node) {
	caches := t.caches(j.pipeline.Get("cache_resources"))
	for _, section := range sections {
		for _, processor := range t.list(section.Get("processors")) {
			var step *document.Node
			switch settings := t.component(processor, "processor", "label", "mapping", "bloblang", "dedupe", "noop"); {
			case settings == nil, settings.Key == "noop":
			case settings.Key == "dedupe":
				step = t.dedupe(j, settings, caches)
			default:
				step = t.require(settings).As("bloblang")
			}
			if step != nil {
				steps = append(steps, document.NewMap(processor.Place, "", step))
			}
		}
	}
	return steps
}

func (t *translator) dedupe(j job, settings *document.Node, caches map[string]*cache) *document.Node {
	t.block(settings, keys{used: "cache key", harmless: "drop_on_err strategy"})
	label, key := t.require(settings.Need("cache")), t.require(settings.Need("key"))
	if label == nil || key == nil {
		return nil
	}
	name := decode(t, label, "")
	c := caches[name]
	switch {
	case c == nil:
		t.report(label.Errorf("cache_resources has no label %q%s", name, check.Suggest(name, maps.Keys(caches))))
		return nil
	case c.used:
		t.warn(label.Place, "each dedupe has keys of its own here, though they name one cache")
	case c.redis != nil:
		t.storeIn(j, c.redis)
	}
	var allowed *document.Node
	if c.used = true; bloblang.IsConstant(key.Text) {
		t.warn(key.Place, `holds no ${! ...} that reads the event, so every event after the first is a duplicate; a field is written ${! json("id") }`)
		allowed = document.NewBool(key.Place, "allow_constant", true)
	}
	return document.NewMap(settings.Place, "dedupe", document.NewText(settings.Place, "syntax", "bloblang"), key, c.life, allowed)
}

// storeIn makes a cache's Redis the default store, so that replicas still share keys.
func (t *translator) storeIn(j job, settings *document.Node) {
	server := t.connection(settings)
	if prefix := settings.Get("prefix"); prefix.Value() != "" {
		name := config.Literal(document.NewText(prefix.Place, "", j.name))
		server = server.With(document.NewText(prefix.Place, "namespace", prefix.Text+name.Text))
	} else if j.name == unnamed && !j.pipeline.Get("input").Has("redis_streams") {
		t.warn(settings.Place, "unrelated pipelines with no name would share a namespace in this Redis; set prefix, or the input's label")
	}
	switch store := document.NewMap(settings.Place, "store", server); {
	case !j.on:
	case t.store == nil:
		t.store = store
	case !slices.Equal(t.store.AppendJSON(nil), store.AppendJSON(nil)):
		t.warn(settings.Place, "a runner has one store, so these keys are kept in the Redis at %s", t.store.Position())
	}
}

func (t *translator) caches(resources *document.Node) map[string]*cache {
	caches := map[string]*cache{}
	for _, resource := range t.list(resources) {
		c := &cache{life: document.NewText(resource.Place, "for", forever)}
		if settings := t.component(resource, "cache", "label", "memory", "file", "redis", "ttlru"); settings != nil {
			if c.life = cmp.Or(t.life(settings), c.life); settings.Key == "redis" {
				c.redis = settings
			}
		}
		label := t.require(resource.Need("label"))
		name := decode(t, label, "")
		if label != nil && caches[name] != nil {
			t.report(label.Errorf("another cache has the label %q", name))
		}
		caches[name] = c
	}
	return caches
}

// life returns nil for a cache whose keys never expire.
func (t *translator) life(settings *document.Node) *document.Node {
	byDefault := func(text string) *document.Node { return document.NewText(settings.Place, "for", text) }
	ttl := carry(settings.Get("default_ttl"), "for")
	switch settings.Key {
	case "file":
		t.block(settings, keys{harmless: "directory"})
	case "redis":
		t.block(settings, keys{used: connectionKeys + " prefix default_ttl expiration", harmless: "retries retry_period"})
		ttl = cmp.Or(ttl, carry(settings.Get("expiration"), "for"))
	case "ttlru":
		t.block(settings, keys{used: "default_ttl ttl", harmless: "cap optimistic", refused: "init_values"})
		ttl = cmp.Or(carry(settings.Get("ttl"), "for"), ttl, byDefault("5m"))
	default:
		t.block(settings, keys{used: "default_ttl ttl compaction_interval", harmless: "shards", refused: "init_values"})
		compaction := cmp.Or(settings.Get("compaction_interval"), byDefault("60s"))
		if decode(t, compaction, "") == "" || t.isZero(compaction) {
			return nil
		}
		// A key with no time left still lasts until the next compaction.
		if ttl = cmp.Or(ttl, inSeconds(settings.Get("ttl")), byDefault("5m")); t.isZero(ttl) {
			return compaction.As("for")
		}
	}
	if ttl == nil || t.isZero(ttl) {
		return nil
	}
	return ttl
}

// isZero leaves it to the native format to report a duration that is not one.
func (t *translator) isZero(setting *document.Node) bool {
	expanded, err := t.Expand(setting)
	var d time.Duration
	return err == nil && document.Decode(expanded, &d) == nil && d == 0
}

// inSeconds reads the ttl of early Benthos, which is a bare number.
func inSeconds(setting *document.Node) *document.Node {
	if _, err := strconv.Atoi(setting.Value()); err == nil {
		return document.NewText(setting.Place, "for", setting.Text+"s")
	}
	return carry(setting, "for")
}
