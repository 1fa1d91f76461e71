package ngsi_test

import (
	"net/http"
	"testing"

	st "github.com/tocsin/tocsin/internal/service/servicetest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/ngsi"
)

func fuzzReplies(f *testing.F, version ngsi.Version, seeds ...st.Reply) {
	st.FuzzReplies(f, func(origin string, client *http.Client) (sink.Sink, error) {
		return ngsi.New(ngsi.Config{
			Endpoint: ngsi.Endpoint{URL: origin, Version: version, Token: st.Secret},
			Entity:   ngsi.Entity{Type: "Tank"}, Batch: 1, Client: client,
		})
	}, row(`{"id":"u:1","a":1}`), seeds...)
}

func FuzzReplyV1(f *testing.F) {
	fuzzReplies(f, ngsi.V1,
		st.Reply{Status: 200, Body: `{"errorCode":{"code":429,"details":{}},"orionError":null}`},
		st.Reply{Status: 200, Body: `{"contextResponses":[{"contextElement":{"id":"u:1"},"statusCode":{"code":"472"}}]}`})
}

func FuzzReplyV2(f *testing.F) {
	fuzzReplies(f, ngsi.V2, st.Reply{Status: 422, Body: `{"error":"a","description":"b"}`})
}

func FuzzReplyLD(f *testing.F) {
	fuzzReplies(f, ngsi.LD,
		st.Reply{Status: 400, Body: `{"title":"a","detail":"b"}`},
		st.Reply{Status: 207, Body: `{"success":[1],"errors":[{"entityId":"u:1","error":{"type":"a/Conflict","status":429}}]}`})
}
