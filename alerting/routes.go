package alerting

// A Route is one way from a stream to a sink.
type Route struct {
	Rule, From, To string
	// Action is the identity that stored deliveries carry.
	Action string
	// EventChoosesHost says that the sink's address guard applies.
	EventChoosesHost bool
}

// Routes lists every action, in the order of the configuration.
func (e *Engine) Routes() []Route {
	var routes []Route
	for _, r := range e.plan().rules {
		for _, a := range r.actions {
			routes = append(routes, Route{
				Rule: r.name, From: r.stream.name, To: a.outlet.sinkName,
				Action: a.id, EventChoosesHost: a.outlet.anyHost,
			})
		}
	}
	return routes
}
