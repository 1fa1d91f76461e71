package expiry

import (
	"time"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/template"
)

// Dedupe drops an event whose key has been seen recently. Keys are kept in the
// Store, so they survive a restart and are shared by replicas.
//
// A key counts as seen only once its first event is settled. A twin that comes
// before then waits, and takes the first one's place if that is not settled.
type Dedupe struct {
	// Key is usually a [template.Key]. An event that lacks it is not deduplicated.
	Key template.Templater `yaml:"key" validate:"-"`
	For time.Duration      `yaml:"for" validate:"gt=0"`
}

// Throttle lets Limit notifications of each key through in a period. If it holds
// any back, the next period opens with the latest of them and their number.
type Throttle struct {
	// Key is optional. An event that lacks a key that is set is not held back.
	Key template.Templater `yaml:"key" validate:"-"`
	// Limit defaults to 1.
	Limit int           `yaml:"limit" validate:"gte=0"`
	Per   time.Duration `yaml:"per" validate:"gt=0"`
}

// Digest turns the events of a key into one notification, a time after the first.
type Digest struct {
	// Key is optional. An event that lacks a key that is set is sent at once.
	Key template.Templater `yaml:"key" validate:"-"`
	For time.Duration      `yaml:"for" validate:"gt=0"`
	// Samples is how many of the first events to include. The default is 5.
	Samples int `yaml:"samples" validate:"gte=0,lte=1000"`
	// NoSamples includes none.
	NoSamples bool `yaml:"-"`
	// Max sends the digest early once it has this many events. The default is no limit.
	Max int `yaml:"max" validate:"gte=0"`
}

// Resolve tells everyone who was notified of a key that its trouble is over.
// Expiry, silences, dedupe and throttling do not hold that back.
type Resolve struct {
	// When picks the events, of the rule's stream, that end the trouble.
	When condition.Matcher `yaml:"when" validate:"-"`
	// Key pairs them with the rule's own events. It is optional, and is also the
	// key of the rule's Throttle or Digest and the default order of its actions.
	Key template.Templater `yaml:"key" validate:"-"`
	// Within is how long after its last notification a key can be resolved.
	// The default is 30 days.
	Within time.Duration `yaml:"within" validate:"gte=0"`
}

// A Silence drops what rules would notify of, for a span of time.
type Silence struct {
	// Rule confines it to the rule of that name.
	Rule string `yaml:"rule"`
	// When confines it to the events that match. If it fails, the event is not silenced.
	When condition.Matcher `yaml:"when" validate:"-"`
	// From may be zero. Until may not, as a silence without end is soon forgotten.
	From  time.Time `yaml:"from"`
	Until time.Time `yaml:"until" validate:"required"`
}

// InForce reports whether now is within the silence's span.
func (s Silence) InForce(now time.Time) bool { return !now.Before(s.From) && now.Before(s.Until) }
