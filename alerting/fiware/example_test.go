package fiware_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/tocsin/tocsin/alerting/fiware"
	"github.com/tocsin/tocsin/alerting/store/memory"
)

// A host mounts the service in a server of its own, and a tenant posts its configuration.
func Example() {
	service, err := fiware.New(fiware.Config{
		Store: memory.New(), NoListener: true, MultiTenant: true, Token: "let me in", Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- service.Run(ctx) }()
	<-service.Ready()

	r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/v1/admin/config", strings.NewReader(`{
		"host": "http://cep.example:8080",
		"in": [{"id": "T1", "type": "Tank", "attributes": [{"name": "level", "type": "double"}]}],
		"out": [{"id": "T1", "type": "Leak", "attributes": [{"name": "level", "type": "double"}]}],
		"statements": ["insert into Leak select id, level from Tank(level < 1)"]
	}`))
	r.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer let me in"}, "Fiware-Service": {"harbour"}}
	w := httptest.NewRecorder()
	service.ServeHTTP(w, r)

	stop()
	fmt.Println(w.Code, <-ended)
	// Output: 201 <nil>
}
