package event

// The headers that carry a W3C trace context, from a source to an event and on to a sink.
const (
	TraceParent = "traceparent"
	TraceState  = "tracestate"
)
