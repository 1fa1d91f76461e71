package alerting

import "github.com/tocsin/tocsin/alerting/store"

// A Route is one way from a stream to a sink.
type Route struct {
	Rule, From, To string
	// Action is the identity that stored deliveries carry.
	Action string
	// EventChoosesHost says that the sink's address guard applies.
	EventChoosesHost bool
}

// Routes lists every action, in the order of the configuration.
func (e *Engine) Routes() []Route { return e.plan().routes() }

// Validate reports the mistakes that [New] would, except that cfg needs no Store, and
// returns the routes that the engine would have. It takes less time than New.
func Validate(cfg Config) ([]Route, error) {
	cfg.Store = struct{ store.Store }{} // which a draft never calls
	p, err := draftPlan(cfg, new(plan))
	if err != nil {
		return nil, err
	}
	return p.routes(), nil
}

func (p *plan) routes() []Route {
	routes := make([]Route, 0, len(p.byID))
	for _, r := range p.rules {
		for _, a := range r.actions {
			routes = append(routes, Route{
				Rule: r.name, From: r.stream.name, To: a.outlet.sinkName,
				Action: a.id, EventChoosesHost: a.outlet.anyHost,
			})
		}
	}
	return routes
}
