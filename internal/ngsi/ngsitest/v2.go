package ngsitest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
)

var (
	forbiddenV2 = regexp.MustCompile(`[<>"'=;()]`)
	nameV2      = regexp.MustCompile(`^[^<>"'=;()&?/#[:^graph:]]{1,256}$`)
	serviceV2   = regexp.MustCompile(`^\w{0,50}$`)
	pathV2      = regexp.MustCompile(`^(/\w{1,50}){0,10}/?$`)
)

func (s *Server) routeV2() {
	s.routes.HandleFunc("POST /v2/op/update", s.updateV2)
	collection{s, ngsi.V2, "/v2/subscriptions", "expires", parseSubscriptionV2, refuse}.route()
}

// updateV2 takes all of a request or none.
func (s *Server) updateV2(w http.ResponseWriter, r *http.Request) {
	request, err := decode[struct {
		ActionType string
		Entities   []object
	}](r.Body)
	if err != nil || request.ActionType != "append" || len(request.Entities) == 0 {
		refuse(w, http.StatusBadRequest, "unreadable, empty, or not an append")
		return
	}
	if service, path := tenant(r, ngsi.V2); !serviceV2.MatchString(service) || !pathV2.MatchString(path) {
		refuse(w, http.StatusBadRequest, "bad service or service path")
		return
	}
	entities := make([]Entity, len(request.Entities))
	for i, members := range request.Entities {
		if entities[i], err = parseEntityV2(members); err != nil {
			refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		if code := s.refusal(entities[i].ID); code != 0 {
			refuse(w, code, "refused "+entities[i].ID)
			return
		}
	}
	for _, e := range entities {
		s.accept(r, ngsi.V2, e, false)
	}
	w.WriteHeader(http.StatusNoContent)
}

// identify takes the id and type out of members.
func identify(members object) (e Entity) {
	e.ID, _ = members["id"].(string)
	e.Type, _ = members["type"].(string)
	delete(members, "id")
	delete(members, "type")
	return e
}

func parseEntityV2(members object) (e Entity, err error) {
	if e = identify(members); !nameV2.MatchString(e.ID) || !nameV2.MatchString(e.Type) {
		return e, errors.New("invalid characters in the entity's id or type")
	}
	if e.Attributes, err = decode[Attributes](bytes.NewReader(marshal(members))); err != nil {
		return e, err
	}
	return e, checkV2(e.Attributes, true)
}

func checkV2(attributes Attributes, mayBeUnrestricted bool) error {
	for name, a := range attributes {
		if !nameV2.MatchString(name) || name == "*" || name == "geo:distance" || a.Type != "" && !nameV2.MatchString(a.Type) {
			return fmt.Errorf("invalid name or type of %s", name)
		}
		if (a.Type != "TextUnrestricted" || !mayBeUnrestricted) && isForbidden(a.Value) {
			return fmt.Errorf("invalid characters in the value of %s", name)
		}
		if _, err := time.Parse(time.RFC3339, a.Text()); a.Type == "DateTime" && err != nil {
			return fmt.Errorf("%s is not a date", name)
		}
		if err := checkV2(a.Metadata, false); err != nil {
			return err
		}
	}
	return nil
}

func isForbidden(value any) (found bool) {
	switch value := value.(type) {
	case string:
		return forbiddenV2.MatchString(value)
	case []any:
		for _, element := range value {
			found = found || isForbidden(element)
		}
	case object:
		for name, member := range value {
			found = found || isForbidden(name) || isForbidden(member)
		}
	}
	return found
}

func notificationV2(id string, entities []Entity) object {
	return object{"subscriptionId": id, "data": flatten(entities, func(a Attribute) Attribute { return a })}
}

// flatten writes each attribute beside its entity's id and type.
func flatten[T any](entities []Entity, write func(Attribute) T) (data []object) {
	for _, e := range entities {
		members := object{"id": e.ID, "type": e.Type}
		for name, a := range e.Attributes {
			members[name] = write(a)
		}
		data = append(data, members)
	}
	return data
}

func parseSubscriptionV2(document []byte) (Subscription, error) {
	var sub struct {
		Description  string
		Subject      struct{ Entities []Selector }
		Notification struct {
			HTTP  struct{ URL string }
			Attrs []string
		}
		Expires time.Time
	}
	err := json.Unmarshal(document, &sub)
	if isForbidden(sub.Description) || isForbidden(strings.Join(sub.Notification.Attrs, "")) {
		err = errors.New("invalid characters in the description or the attributes")
	}
	return Subscription{
		Entities: sub.Subject.Entities, Attributes: sub.Notification.Attrs, URL: sub.Notification.HTTP.URL, Expires: sub.Expires,
	}, err
}
