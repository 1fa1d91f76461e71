package subscribe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
)

const (
	pageSize = 100
	maxPages = 100
)

// A subscription is the resource of NGSI v2 or of NGSI-LD. Each uses its own fields.
type subscription struct {
	ID           string       `json:"id,omitempty"`
	Notification notification `json:"notification,omitzero"`

	Subject subject `json:"subject,omitzero"`
	Expires string  `json:"expires,omitempty"`

	Type      string     `json:"type,omitempty"`
	Entities  []selector `json:"entities,omitempty"`
	Watched   []string   `json:"watchedAttributes,omitempty"`
	ExpiresAt string     `json:"expiresAt,omitempty"`
}

type subject struct {
	Entities  []selector `json:"entities"`
	Condition struct {
		Attrs []string `json:"attrs"`
	} `json:"condition,omitzero"`
}

type selector struct {
	ID        string `json:"id,omitempty"`
	IDPattern string `json:"idPattern,omitempty"`
	Type      string `json:"type"`
}

type notification struct {
	HTTP struct {
		URL string `json:"url"`
	} `json:"http,omitzero"`
	Attrs []string `json:"attrs,omitempty"`

	Endpoint struct {
		URI    string `json:"uri"`
		Accept string `json:"accept"`
	} `json:"endpoint,omitzero"`
	Attributes []string `json:"attributes,omitempty"`
	Format     string   `json:"format,omitempty"`
}

func collection(p ngsi.Endpoint) string {
	if p.Version == ngsi.LD {
		return "/ngsi-ld/v1/subscriptions"
	}
	return "/v2/subscriptions"
}

func resource(p ngsi.Endpoint, id string) string { return collection(p) + "/" + url.PathEscape(id) }

// expiry returns a subscription that says only when it ends.
func (c client) expiry(p ngsi.Endpoint) subscription {
	at := time.Now().Add(c.duration).UTC().Format("2006-01-02T15:04:05.000Z")
	if p.Version == ngsi.LD {
		return subscription{ExpiresAt: at}
	}
	return subscription{Expires: at}
}

func (c client) create(ctx context.Context, w *Want, reference string) (id string, err error) {
	entities := []selector{{Type: w.Entity.Type}}
	if id, pattern := w.selection(); pattern {
		entities[0].IDPattern = id
	} else {
		entities[0].ID = id
	}
	s, names := c.expiry(w.Provider), w.attributes()
	n := &s.Notification
	if w.Provider.Version == ngsi.LD {
		s.Type, s.Entities, s.Watched = "Subscription", entities, names
		n.Endpoint.URI, n.Endpoint.Accept, n.Attributes, n.Format = reference, "application/json", names, "normalized"
	} else {
		s.Subject.Entities, s.Subject.Condition.Attrs = entities, names
		n.HTTP.URL, n.Attrs = reference, names
	}
	r, err := c.call(ctx, w.Provider, http.MethodPost, collection(w.Provider), s)
	if err != nil {
		return "", err
	}
	// Only the id is taken from Location, which could name any host.
	return url.PathUnescape(path.Base(r.location))
}

// find lists the subscriptions that notify a URL with key in it.
func (c client) find(ctx context.Context, p ngsi.Endpoint, key string) (ids []string, err error) {
	if ngsi.VersionOf(p) == ngsi.V1 {
		return nil, errors.ErrUnsupported
	}
	for page := range maxPages {
		r, err := c.call(ctx, p, http.MethodGet, fmt.Sprintf("%s?limit=%d&offset=%d", collection(p), pageSize, page*pageSize), nil)
		if err != nil {
			return ids, err
		}
		var listed []subscription
		if err := json.Unmarshal(r.body, &listed); err != nil {
			return ids, err
		}
		for _, s := range listed {
			if keyIn(s.Notification.HTTP.URL+s.Notification.Endpoint.URI) == key {
				ids = append(ids, s.ID)
			}
		}
		if len(listed) < pageSize {
			break
		}
	}
	return ids, nil
}
