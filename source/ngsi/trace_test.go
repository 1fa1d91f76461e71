package ngsi_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/tocsin/tocsin/event"
)

func TestEachEntityKeepsItsRequestsTraceContext(t *testing.T) {
	r := receive(t, silos())
	r.post("/v1/updateContext", updateOf(silo("a", "1"), silo("b", "2")), "Traceparent", "p", "Tracestate", "s").want(t, http.StatusOK, "")
	messages, want := r.taken(), event.Fields{{Name: "traceparent", Value: "p"}, {Name: "tracestate", Value: "s"}}
	if len(messages) != 2 || !slices.Equal(messages[0].Headers, want) || !slices.Equal(messages[1].Headers, want) {
		t.Errorf("got %v, want two with %v", messages, want)
	}
}
