package ngsi

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/ngsi"
)

const defaultAddress = "127.0.0.1:8080"

// Config says where to listen, which entities to take and whom to ask for them.
type Config struct {
	// Address is a host and port, by default 127.0.0.1:8080. A port alone, with or
	// without its colon, means every interface.
	Address string `yaml:"address,omitempty" validate:"excluded_with=NoListener"`
	// TLS makes the listener speak HTTPS.
	TLS TLS `yaml:"tls,omitempty" validate:"-"`
	// Host is the URL at which providers reach the source.
	Host string `yaml:"host,omitempty"`
	// Entities are the types that the source takes, each into a stream of that name.
	// With none it takes every type and attribute, into its own stream.
	Entities []Entity `yaml:"entities,omitempty" validate:"dive"`
	// AnySubscription takes notifications from subscriptions that the source did not
	// make. A source with no Entities always does.
	AnySubscription bool `yaml:"any_subscription,omitempty"`
	// SubscriptionDuration is the lifetime to ask of providers, by default an hour.
	SubscriptionDuration time.Duration `yaml:"subscription_duration,omitempty" validate:"omitempty,gte=1s" file:"positive"`
	// MaxBytes limits a body, both as it is sent and once it is decompressed.
	// It is 4 MiB by default and 16 MiB at most.
	MaxBytes int `yaml:"max_bytes,omitempty" file:"positive"`
	// Timeout is how long a client has to send a request, the engine to begin on it,
	// and the client to take the reply: by default 10 s for each.
	Timeout time.Duration `yaml:"timeout,omitempty" file:"positive"`

	// DeclaredOnly makes a source with no Entities take nothing, as Cepheus does.
	DeclaredOnly bool `yaml:"declared_only,omitempty"`

	// NoListener is for a host that mounts the [Source] in its own server.
	NoListener bool `yaml:"-"`
	// Pool lets the source share an address with webhooks that name their paths.
	Pool *Pool `yaml:"-" validate:"-"`
}

// An Entity declares a type of entity. Several may have one type, which then has
// the attributes of them all.
type Entity struct {
	Type string `yaml:"type,omitempty" validate:"required"`
	// ID is what to subscribe to. Any id of the type is taken when it arrives.
	ID string `yaml:"id,omitempty"`
	// Pattern says that ID is a regular expression.
	Pattern    bool        `yaml:"pattern,omitempty"`
	Attributes []Attribute `yaml:"attributes,omitempty" validate:"dive"`
	// Providers are the servers to subscribe to.
	Providers []Provider `yaml:"providers,omitempty" validate:"dive"`
}

type (
	// An Attribute declares one value of an entity: its Name, the Type to convert it to,
	// a JSONPath that picks a part of it, and its Metadata. They are documented at [ngsi.Attribute].
	Attribute = ngsi.Attribute
	// Metadata declares a value that describes an attribute. Its Name, Type and JSONPath are as in [Attribute].
	Metadata = ngsi.Metadata
	// A Provider is a server that sends notifications: its URL, Version, Service,
	// ServicePath, Token and JSON-LD Context. They are documented at [ngsi.Endpoint].
	Provider = ngsi.Endpoint
	// A Version is [V1], [V2] or [LD].
	Version = ngsi.Version
	// TLS has the listener's CertFile and KeyFile, and a ClientCAFile if it demands
	// certificates of its clients. They are documented at [httpserve.TLS].
	TLS = httpserve.TLS
	// A Pool holds the listeners that sources share. The zero value is ready for use.
	Pool = httpserve.Pool
)

// The versions.
const (
	V1 = ngsi.V1
	V2 = ngsi.V2
	LD = ngsi.LD
)

// check finds the mistakes that are neither the server's nor the schema's to find.
func (c *Config) check() error {
	errs := []error{check.Struct(*c)}
	if c.NoListener && c.TLS != (TLS{}) {
		errs = append(errs, check.Fieldf("tls", "cannot be set together with NoListener"))
	}
	for i, e := range c.Entities {
		for j, p := range e.Providers {
			errs = append(errs, check.Under(fmt.Sprintf("entities[%d].providers[%d]", i, j), ngsi.CheckEndpoint(p)))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) server() httpserve.Config {
	cfg := httpserve.Config{MaxBytes: c.MaxBytes, Timeout: c.Timeout, TLS: c.TLS, Pool: c.Pool}
	if !c.NoListener {
		cfg.Address = cmp.Or(c.Address, defaultAddress)
	}
	return cfg
}

func (c *Config) takesEverything() bool { return len(c.Entities) == 0 && !c.DeclaredOnly }

func (c *Config) declarations() []ngsi.Entity {
	all := make([]ngsi.Entity, len(c.Entities))
	for i, e := range c.Entities {
		all[i] = e.declaration()
	}
	return all
}

func (e Entity) declaration() ngsi.Entity {
	return ngsi.Entity{Type: e.Type, ID: e.ID, Pattern: e.Pattern, Attributes: e.Attributes}
}
