package ngsi

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/ngsi"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

type (
	// Endpoint is a broker: its URL and Version, a Service and ServicePath, a Token, and a JSON-LD Context.
	// They are documented at [ngsi.Endpoint].
	Endpoint = ngsi.Endpoint
	// Version is [V1], [V2] or [LD].
	Version = ngsi.Version
	// Entity has a Type, the ID for a row that has none, Pattern for v1's isPattern, and Attributes,
	// without which every member of a row is sent. They are documented at [ngsi.Entity].
	Entity = ngsi.Entity
	// Attribute has a Name, which is also the row's member, a Type and Metadata.
	// They are documented at [ngsi.Attribute]. Its JSONPath is only for a source.
	Attribute = ngsi.Attribute
	// Metadata has a Name and a Type, as in [Attribute]. Its member is the attribute's name, an underscore and its own.
	Metadata = ngsi.Metadata
)

// The versions of NGSI.
const (
	V1 = ngsi.V1
	V2 = ngsi.V2
	LD = ngsi.LD
)

// Config describes one broker, and the type of entity that it is sent.
type Config struct {
	Endpoint `yaml:",inline"`
	Entity   Entity `yaml:"entity,omitempty"`

	// Batch is the most entities in one request. It defaults to 1 for v1, as in
	// Cepheus, and otherwise to 100.
	Batch int `yaml:"batch,omitempty" validate:"gte=0,lte=100" file:"positive"`
	// MaxBytes is the largest request that the broker takes. It defaults to Orion's 1 MiB.
	MaxBytes int `yaml:"max_bytes,omitempty" validate:"gte=0" file:"positive"`

	// Timeout, TLS, Proxy, Pool and Client are as in [httpsink.Config].
	Timeout time.Duration  `yaml:"timeout,omitempty" file:"positive"`
	TLS     httpsink.TLS   `yaml:"tls,omitempty"`
	Proxy   string         `yaml:"proxy,omitempty"`
	Pool    *httpsink.Pool `yaml:"-" validate:"-"`
	Client  *http.Client   `yaml:"-" validate:"-"`
}

const defaultMaxBytes = 1 << 20

// checkEntity holds a declaration to the rules of its version.
func checkEntity(e Entity, d dialect) error {
	var errs []error
	if e.Type != "" {
		errs = append(errs, check.Under("type", d.checkType(e.Type)))
	}
	if e.ID != "" {
		_, err := d.id(e.ID)
		errs = append(errs, check.Under("id", err))
	}
	names := declarations{dialect: d, seen: map[string]bool{}}
	for i, a := range e.Attributes {
		field := fmt.Sprintf("attributes[%d]", i)
		errs = append(errs, check.Under(field, names.check(Metadata{Name: a.Name, Type: a.Type, JSONPath: a.JSONPath})))
		inner := declarations{dialect: d, seen: map[string]bool{}, ofMetadata: true}
		for j, m := range a.Metadata {
			errs = append(errs, check.Under(fmt.Sprintf("%s.metadata[%d]", field, j), inner.check(m)))
		}
	}
	return errors.Join(errs...)
}

// declarations are the attributes of one entity, or the metadata of one attribute.
type declarations struct {
	dialect    dialect
	ofMetadata bool
	seen       map[string]bool
}

func (d declarations) check(m Metadata) error {
	var errs []error
	switch {
	case m.Name == "":
	case d.seen[m.Name]:
		errs = append(errs, check.Fieldf("name", "%q is declared twice", m.Name))
	default:
		errs = append(errs, check.Under("name", d.dialect.checkName(m.Name, d.ofMetadata)))
	}
	d.seen[m.Name] = true
	if m.Type != "" {
		errs = append(errs, check.Under("type", d.dialect.checkType(m.Type)))
	}
	if m.JSONPath != "" {
		errs = append(errs, check.Fieldf("jsonpath", "is only for incoming entities"))
	}
	return errors.Join(errs...)
}
