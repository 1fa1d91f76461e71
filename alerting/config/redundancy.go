package config

import (
	"github.com/tocsin/tocsin/alerting/redundancy"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// Redundancy makes a job one of a pair. It is ready for [redundancy.New] once it has a Store.
type Redundancy struct {
	redundancy.Config `yaml:",inline"`
	// Listen is the address at which the primary answers polls.
	Listen string `yaml:"listen,omitempty"`
}

func (b *builder) redundancy(written *document.Node) *Redundancy {
	if written == nil {
		return nil
	}
	b.checkGuards(written)
	pair := new(Redundancy)
	b.report(document.Decode(written, pair))
	b.report(written.Locate(check.Struct(pair.Config)))
	return pair
}
