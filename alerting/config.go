package alerting

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

// Config is what an [Engine] is made of. A zero number or duration takes its default.
type Config struct {
	// Store keeps failed deliveries and dead letters. It is required, so that
	// memory, which forgets them, is never chosen by accident. The host closes it.
	Store store.Store `yaml:"store" validate:"-"`
	// Sources and Sinks are the drivers, by name. [Engine.Run] closes those that
	// are an [io.Closer]. A source's events form the stream of the same name.
	Sources map[string]source.Source `yaml:"sources"`
	Sinks   map[string]sink.Sink     `yaml:"sinks"`
	// Streams are the streams other than the sources' own.
	Streams []Stream `yaml:"streams" validate:"dive"`
	// Statements read streams and make others, with windows, joins and patterns.
	// Their state is kept in the Store. See package epl.
	Statements condition.Program `yaml:"statements" validate:"-"`
	Rules      []Rule            `yaml:"rules" validate:"dive"`
	// Silences are joined by those that package silence keeps in the Store, whose
	// conditions may call Functions.
	Silences  []expiry.Silence    `yaml:"silences" validate:"dive"`
	Functions condition.Functions `yaml:"-" validate:"-"`
	// Variables are values, by name, that were filled into conditions, templates,
	// statements or sinks, and may be secrets. Explanations, the admin page and the
	// errors of rules, statements and attempts show ${NAME} instead.
	Variables map[string]string `yaml:"-" validate:"-"`

	// Limits overrides, by a sink's name, what that sink or the engine would choose.
	Limits map[string]Limits `yaml:"limits" validate:"dive"`
	// Capacity bounds memory and the Store.
	Capacity Capacity `yaml:"capacity"`

	// Instance tells this engine from its replicas. If it is the same after a
	// restart, the engine resumes its work at once rather than after a timeout.
	// No two running engines may share one. The default is random.
	Instance string `yaml:"instance"`
	// Duty, if set, decides when this engine works and when a peer does.
	Duty Duty `yaml:"-" validate:"-"`
	// DrainTimeout is how long a shutdown waits for deliveries under way. The default is 10 s.
	DrainTimeout time.Duration `yaml:"drain_timeout" validate:"gte=0"`
	// Logger defaults to [slog.Default].
	Logger *slog.Logger `yaml:"-" validate:"-"`
	// Observers are told what becomes of each event, and a Tracer follows it from
	// source to sink. Without them the engine does none of that work.
	Observers []Observer `yaml:"-" validate:"-"`
	Tracer    Tracer     `yaml:"-" validate:"-"`
}

// withDefaults also copies what the host might go on to change.
func (cfg Config) withDefaults() Config {
	cfg.DrainTimeout = cmp.Or(cfg.DrainTimeout, 10*time.Second)
	cfg.Sources, cfg.Sinks, cfg.Silences = maps.Clone(cfg.Sources), maps.Clone(cfg.Sinks), slices.Clone(cfg.Silences)
	cfg.Variables = maps.Clone(cfg.Variables)

	c := &cfg.Capacity
	c.MemoryBytes = cmp.Or(c.MemoryBytes, 64<<20)
	c.StateBytes = cmp.Or(c.StateBytes, 256<<20)
	c.StoreBytes = cmp.Or(c.StoreBytes, 4<<30)
	c.DestinationBytes = cmp.Or(c.DestinationBytes, c.StoreBytes/2)
	c.DeadBytes = cmp.Or(c.DeadBytes, 2<<30)
	c.DeadFor = cmp.Or(c.DeadFor, 30*24*time.Hour)
	return cfg
}

// A Duty shares work between engines that have no Store in common, as package
// redundancy does. Since the peer could not send what waits in this one's Store, a
// delivery that fails stays in memory, and its event unacknowledged at the source.
// Only the event of a caller who waits is stored.
type Duty interface {
	// Run calls work each time that this engine is to take over, and ends work's
	// context when it is to stand by. It returns when ctx is done, or work does by itself.
	Run(ctx context.Context, work func(context.Context) error) error
	// Position returns a source's position in place of the engine's own.
	Position(name string, own source.Position) source.Position
}

// A Stream is derived from another by steps or, with no From, is one that any
// source may put its messages in.
type Stream struct {
	Name  string `yaml:"name" validate:"required"`
	From  string `yaml:"from"`
	Steps []Step `yaml:"steps" validate:"dive"`
}

// A Step has exactly one of its fields. If it fails, the event is a dead letter.
type Step struct {
	// Filter keeps the events that match.
	Filter condition.Matcher `yaml:"filter" validate:"-"`
	// Map renders the JSON that takes the event's place, or returns [template.ErrDropped].
	Map    template.Templater `yaml:"map" validate:"-"`
	Dedupe *expiry.Dedupe     `yaml:"dedupe"`
}

// A Rule sends notifications for the events of a stream that match.
type Rule struct {
	// Name lets waiting deliveries find the rule after it is edited. Without one,
	// they go by its stream, condition, method and URL.
	Name string `yaml:"name"`
	// From names the stream.
	From string `yaml:"from" validate:"required"`
	// When picks the events. Nil matches them all.
	When condition.Matcher `yaml:"when" validate:"-"`
	// Expire says when an event is too old to tell anyone about. Nil is never.
	Expire *expiry.Policy `yaml:"expire" validate:"-"`
	// Dedupe, then Throttle or Digest, and Resolve cut the noise. With any of the
	// last three, templates find more under @alert, and one replica reads the source.
	Dedupe   *expiry.Dedupe   `yaml:"dedupe"`
	Throttle *expiry.Throttle `yaml:"throttle"`
	Digest   *expiry.Digest   `yaml:"digest"`
	Resolve  *expiry.Resolve  `yaml:"resolve"`
	// Send lists the actions, each of which is delivered and retried by itself.
	Send []Action `yaml:"send" validate:"min=1,dive"`
}

// An Action is a notification's templates, its sink and its retry policy.
type Action struct {
	// Name tells a rule's actions apart after an edit. The default is To.
	Name string `yaml:"name"`
	// To names the sink.
	To string `yaml:"to" validate:"required"`

	// Method and URL override the sink's own. See [template.URL].
	Method string             `yaml:"method"`
	URL    template.Templater `yaml:"url" validate:"-"`
	// Args and Headers are rendered by name. One whose template reports
	// [template.ErrMissing] is left out. See [template.Field].
	Args    map[string]template.Templater `yaml:"args"`
	Headers map[string]template.Templater `yaml:"headers"`
	// Body defaults to the event itself. [template.Empty] sends none.
	Body template.Templater `yaml:"body" validate:"-"`
	// ResolvedBody replaces Body in the notification that resolves.
	ResolvedBody template.Templater `yaml:"resolved_body" validate:"-"`

	// OrderBy is a [template.Key]. One destination gets the notifications that share a
	// key one at a time, in the order of their events.
	OrderBy template.Templater `yaml:"order_by" validate:"-"`
	Retry   Retry              `yaml:"retry"`
}

// Retry says how a failed delivery is tried again.
type Retry struct {
	// Attempts is the most tries, the first included. The default is no limit.
	Attempts int `yaml:"attempts,omitempty" validate:"gte=0" file:"positive"`
	// For is how long to keep trying, unless the event expires first. The default is 24 h.
	For time.Duration `yaml:"for,omitempty" validate:"gte=0" file:"positive"`
	// Wait is the first pause, which doubles up to MaxWait. Each is shortened at
	// random by up to half. The defaults are 500 ms and 5 min.
	Wait    time.Duration `yaml:"wait,omitempty" validate:"gte=0" file:"positive"`
	MaxWait time.Duration `yaml:"max_wait,omitempty" validate:"gte=0" file:"positive"`
}

// Limits protect each of a sink's destinations. They apply to each replica.
type Limits struct {
	// Concurrency is the most attempts at once. The default is 64.
	Concurrency int `yaml:"concurrency,omitempty" validate:"gte=0,lte=10000" file:"positive"`
	// Rate is the most attempts a second, after a first Burst. The default is no limit.
	Rate  float64 `yaml:"rate,omitempty" validate:"gte=0"`
	Burst int     `yaml:"burst,omitempty" validate:"gte=0" file:"positive"`
	// BreakAfter is how many deliveries must fail in a row for the destination to
	// count as down. The default is 5.
	BreakAfter int `yaml:"break_after,omitempty" validate:"gte=0,lte=10000" file:"positive"`
}

// Capacity bounds what an engine holds.
type Capacity struct {
	// MemoryBytes bounds each source's unsettled events, and again the deliveries
	// that they wait for. The default is 64 MiB.
	MemoryBytes int64 `yaml:"memory_bytes,omitempty" validate:"gte=0" file:"capacity"`
	// StateBytes bounds what rules hold to throttle, digest and resolve. The default is 256 MiB.
	StateBytes int64 `yaml:"state_bytes,omitempty" validate:"gte=0" file:"capacity"`
	// StoreBytes bounds the waiting deliveries in the Store, and DestinationBytes
	// those of one destination. The defaults are 4 GiB and half of StoreBytes.
	StoreBytes       int64 `yaml:"store_bytes,omitempty" validate:"gte=0" file:"capacity"`
	DestinationBytes int64 `yaml:"destination_bytes,omitempty" validate:"gte=0" file:"capacity"`
	// DeadBytes and DeadFor bound the dead letters, of which the oldest are removed.
	// The defaults are 2 GiB and 30 days.
	DeadBytes int64         `yaml:"dead_bytes,omitempty" validate:"gte=0" file:"capacity"`
	DeadFor   time.Duration `yaml:"dead_for,omitempty" validate:"gte=0" file:"positive"`
}
