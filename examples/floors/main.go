// Floors runs a Cepheus configuration: rooms report their temperature in NGSI,
// and a broker is told the mean of each floor.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tocsin/tocsin/alerting/fiware"
	"github.com/tocsin/tocsin/alerting/store/memory"
)

//go:embed config.json
var configFile []byte

func main() {
	if err := demonstrate(); err != nil {
		log.Fatal(err)
	}
}

func demonstrate() error {
	heard := make(chan string, 16)
	broker := httptest.NewServer(brokerTelling(heard))
	defer broker.Close()

	service, err := fiware.New(fiware.Config{
		File:    bytes.Replace(configFile, []byte("http://localhost:1026"), []byte(broker.URL), 1),
		Address: "127.0.0.1:0", // in place of the host's port
		Store:   memory.New(),  // store/bolt would keep the means across a restart
		Logger:  slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return service.Run(ctx) })
	group.Go(func() error {
		defer stop()
		select {
		case <-service.Ready():
			return visitRooms(ctx, "http://"+service.Addr().String(), heard)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return group.Wait()
}

func visitRooms(ctx context.Context, url string, heard <-chan string) error {
	for _, r := range []reading{{"Library", "Ground", 19}, {"Kitchen", "Ground", 24}, {"Studio", "Attic", 26.5}, {"Kitchen", "Ground", 21}} {
		fmt.Printf("%s (%s) is at %v.\n", r.room, r.floor, r.celsius)
		if err := r.send(ctx, url); err != nil {
			return err
		}
		select {
		case update := <-heard:
			fmt.Println("  The broker hears:", update)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

type reading struct {
	room, floor string
	celsius     float64
}

func (r reading) send(ctx context.Context, url string) error {
	body := fmt.Sprintf(`{"updateAction": "UPDATE", "contextElements": [{"type": "Room", "id": %q, "attributes": [
		{"name": "level", "value": %q},
		{"name": "celsius", "value": %v, "metadatas": [{"name": "unit", "value": "CEL"}]}]}]}`, r.room, r.floor, r.celsius)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/v1/updateContext", strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the update got %s", resp.Status)
	}
	return nil
}

// brokerTelling takes every updateContext, and puts it into words.
func brokerTelling(heard chan<- string) http.HandlerFunc {
	type value struct {
		Name, Value string
		Metadatas   []value
	}
	return func(w http.ResponseWriter, r *http.Request) {
		var update struct {
			ContextElements []struct {
				ID         string
				Attributes []value
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&update); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		for _, e := range update.ContextElements {
			words := []string{r.Header.Get("Fiware-Service") + "/" + e.ID}
			for _, a := range e.Attributes {
				words = append(words, a.Name+"="+a.Value)
				for _, m := range a.Metadatas {
					words = append(words, m.Value)
				}
			}
			heard <- strings.Join(words, " ")
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"contextResponses": [{"statusCode": {"code": "200"}}]}`)
	}
}
