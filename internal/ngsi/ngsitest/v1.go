package ngsitest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
)

type elementV1 struct {
	ID         string        `json:"id"`
	Type       string        `json:"type"`
	IsPattern  string        `json:"isPattern"`
	Attributes []attributeV1 `json:"attributes,omitempty"`
}

type attributeV1 struct {
	Name      string        `json:"name"`
	Type      string        `json:"type"`
	Value     any           `json:"value"`
	Metadatas []attributeV1 `json:"metadatas,omitempty"`
}

// The codes that only NGSI v1 has.
const (
	missingParameter = 471
	invalidParameter = 472
)

func (s *Server) routeV1() {
	for _, prefix := range []string{"POST /v1", "POST /ngsi10", "POST /NGSI10"} {
		s.routes.HandleFunc(prefix+"/updateContext", s.updateV1)
		s.routes.HandleFunc(prefix+"/subscribeContext", s.subscribeV1)
		s.routes.HandleFunc(prefix+"/updateContextSubscription", s.subscribeV1)
		s.routes.HandleFunc(prefix+"/unsubscribeContext", s.unsubscribeV1)
	}
}

func statusV1(code int, details string) object {
	return object{"code": strconv.Itoa(code), "reasonPhrase": cmp.Or(http.StatusText(code), "Bad parameter"), "details": details}
}

// refuseV1 puts the status where the request's operation has it.
func refuseV1(w http.ResponseWriter, r *http.Request, code int, details string) {
	body := object{"errorCode": statusV1(code, details)}
	switch path.Base(r.URL.Path) {
	case "subscribeContext", "updateContextSubscription":
		body = object{"subscribeError": body}
	case "unsubscribeContext":
		body = object{"statusCode": statusV1(code, details)}
	}
	reply(w, http.StatusOK, body)
}

func (s *Server) updateV1(w http.ResponseWriter, r *http.Request) {
	request, err := decode[struct {
		ContextElements []elementV1
		UpdateAction    string
	}](r.Body)
	if err != nil || request.UpdateAction != "APPEND" && request.UpdateAction != "UPDATE" {
		refuseV1(w, r, http.StatusBadRequest, "unreadable, or neither APPEND nor UPDATE")
		return
	}
	incomplete := func(e elementV1) bool { return e.ID == "" || e.Type == "" || len(e.Attributes) == 0 }
	if len(request.ContextElements) == 0 || slices.ContainsFunc(request.ContextElements, incomplete) {
		refuseV1(w, r, missingParameter, "an element needs an id, a type and attributes")
		return
	}
	var responses []object
	for _, e := range request.ContextElements {
		status := statusV1(http.StatusOK, "")
		if code := s.refusal(e.ID); code != 0 {
			status = statusV1(code, "refused "+e.ID)
		} else if slices.ContainsFunc(e.Attributes, func(a attributeV1) bool { return a.Value == nil }) {
			status = statusV1(invalidParameter, "a value cannot be null")
		} else {
			s.accept(r, ngsi.V1, Entity{ID: e.ID, Type: e.Type, Attributes: fromV1(e.Attributes)}, false)
		}
		responses = append(responses, object{"contextElement": e, "statusCode": status})
	}
	reply(w, http.StatusOK, object{"contextResponses": responses})
}

func fromV1(list []attributeV1) Attributes {
	if len(list) == 0 {
		return nil
	}
	attributes := Attributes{}
	for _, a := range list {
		attributes[a.Name] = Attribute{a.Type, a.Value, fromV1(a.Metadatas)}
	}
	return attributes
}

func toV1(attributes Attributes) (list []attributeV1) {
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		a := attributes[name]
		if data := marshal(a.Value); a.Value != nil && !strings.ContainsAny(string(data[:1]), "[{") {
			a.Value = a.Text()
		}
		list = append(list, attributeV1{name, a.Type, a.Value, toV1(a.Metadata)})
	}
	return list
}

func notificationV1(id string, entities []Entity) object {
	var responses []object
	for _, e := range entities {
		element := elementV1{e.ID, e.Type, "false", toV1(e.Attributes)}
		responses = append(responses, object{"contextElement": element, "statusCode": statusV1(http.StatusOK, "")})
	}
	return object{"subscriptionId": id, "originator": "localhost", "contextResponses": responses}
}

type subscriptionV1 struct {
	SubscriptionID, Reference, Duration string
	Entities                            []elementV1
	Attributes                          []string
}

// subscribeV1 also renews.
func (s *Server) subscribeV1(w http.ResponseWriter, r *http.Request) {
	request, err := decode[subscriptionV1](r.Body)
	lasts, durationErr := parseDuration(cmp.Or(request.Duration, "PT24H"))
	if err := cmp.Or(err, durationErr); err != nil {
		refuseV1(w, r, http.StatusBadRequest, err.Error())
		return
	}
	sub := Subscription{Version: ngsi.V1, Attributes: request.Attributes, URL: request.Reference, Expires: time.Now().Add(lasts)}
	for _, e := range request.Entities {
		selector := Selector{Type: e.Type, ID: e.ID}
		if e.IsPattern == "true" {
			selector = Selector{Type: e.Type, IDPattern: e.ID}
		}
		sub.Entities = append(sub.Entities, selector)
	}

	id := request.SubscriptionID
	if path.Base(r.URL.Path) == "subscribeContext" {
		if id, err = s.subscribe(r, sub); err != nil {
			refuseV1(w, r, http.StatusBadRequest, err.Error())
			return
		}
	} else if !s.renew(r, ngsi.V1, id, sub.Expires) {
		refuseV1(w, r, http.StatusNotFound, "no such subscription")
		return
	}
	reply(w, http.StatusOK, object{"subscribeResponse": object{"subscriptionId": id, "duration": request.Duration}})
}

// parseDuration reads the hours, minutes and seconds of ISO 8601.
func parseDuration(text string) (time.Duration, error) {
	clock, ok := strings.CutPrefix(text, "PT")
	if !ok {
		return 0, fmt.Errorf("the duration %q does not start with PT", text)
	}
	return time.ParseDuration(strings.ToLower(clock))
}

func (s *Server) unsubscribeV1(w http.ResponseWriter, r *http.Request) {
	switch request, err := decode[subscriptionV1](r.Body); {
	case err != nil:
		refuseV1(w, r, http.StatusBadRequest, err.Error())
	case !s.unsubscribe(r, ngsi.V1, request.SubscriptionID):
		refuseV1(w, r, http.StatusNotFound, "no such subscription")
	default:
		reply(w, http.StatusOK, object{"statusCode": statusV1(http.StatusOK, ""), "subscriptionId": request.SubscriptionID})
	}
}
