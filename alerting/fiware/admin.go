package fiware

import (
	"bytes"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/httpserve"
)

const adminPrefix = "/v1/admin/"

// Cepheus' words for what went wrong.
const (
	invalidPhrase   = "Configuration validation error"
	unappliedPhrase = "Failed to apply new configuration"
	unsavedPhrase   = "Failed to save new configuration"
)

func (s *Service) administer(r *httpserve.Request, resource string) httpserve.Reply {
	if refusal := s.guard.admit(r); refusal != nil {
		return *refusal
	}
	name, refusal := s.tenantOf(r)
	if refusal != nil {
		return *refusal
	}
	switch r.Method + " " + resource {
	case "POST config":
		return s.post(r, name)
	case "DELETE config":
		return s.replace(s.find(name), nil, http.StatusOK)
	case "GET config":
		return s.show(name, showConfiguration)
	case "GET statements":
		return s.show(name, showStatements)
	}
	if allowed, ok := map[string]string{"config": "GET, POST, DELETE", "statements": "GET"}[resource]; ok {
		return failure(http.StatusMethodNotAllowed, "Method Not Allowed", "use "+allowed).With("Allow", allowed)
	}
	return failure(http.StatusNotFound, "Not Found", "the API has config and statements")
}

func (s *Service) show(name tenantName, view func(doc *document.Node) httpserve.Reply) httpserve.Reply {
	if r := s.find(name).running(); r != nil {
		return view(r.doc)
	}
	return failure(http.StatusNotFound, "Not Found", "there is no configuration")
}

func (s *Service) post(r *httpserve.Request, name tenantName) httpserve.Reply {
	if media, _, _ := mime.ParseMediaType(r.Header("Content-Type")); media != "application/json" {
		return failure(http.StatusUnsupportedMediaType, "Unsupported Media Type", "send Content-Type: application/json")
	}
	body, refusal := r.Body()
	if refusal != nil {
		return *refusal
	}
	text, err := document.Text("posted", body)
	if err != nil {
		return failure(http.StatusBadRequest, "Bad Request", err.Error())
	}
	if wrong, is := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); is {
		line := 1 + bytes.Count(text[:max(wrong.Offset-1, 0)], []byte("\n"))
		return failure(http.StatusBadRequest, wrong.Error(), "the body is not JSON: see line "+strconv.Itoa(line))
	}
	doc, err := document.Parse("posted", text)
	if err == nil {
		err = checkNotRedacted(doc)
	}
	if err != nil {
		return rejection(doc, err)
	}
	if !s.hasRoomFor(name) {
		return failure(http.StatusInsufficientStorage, unappliedPhrase, "there are as many tenants as the limit of "+strconv.Itoa(maxTenants)+"; delete one first")
	}
	name = tenantName{strings.Clone(name.Service), strings.Clone(name.Path)} // they point into the request
	next, err := s.prepare(name, withTenant(doc, name))
	if err != nil {
		return rejection(doc, err)
	}
	return s.replace(s.findOrAdd(name), next, http.StatusCreated)
}

// withTenant makes a tenant's service and path those that its brokers fall back on.
func withTenant(doc *document.Node, name tenantName) *document.Node {
	if doc.Kind == document.Map && name.Service != defaultService {
		doc = doc.With(document.NewText(doc.Place, "service", name.Service))
	}
	if doc.Kind == document.Map && name.Path != defaultPath {
		doc = doc.With(document.NewText(doc.Place, "servicePath", name.Path))
	}
	return doc
}

func (s *Service) replace(t *tenant, next *run, status int) httpserve.Reply {
	if t == nil {
		return httpserve.Reply{Status: status}
	}
	if err := s.change(t, next); err != nil {
		t.log.Error("cannot save the configuration, so the last one stays", "error", err)
		return failure(http.StatusInternalServerError, unsavedPhrase, err.Error())
	}
	return httpserve.Reply{Status: status}
}

// rejection lists every mistake, under the phrase of the first.
func rejection(doc *document.Node, err error) httpserve.Reply {
	var details []string
	for _, mistake := range check.Split(err) {
		details = append(details, mistake.Error())
	}
	phrase := invalidPhrase
	if first, ok := errors.AsType[*config.Error](err); ok && doc != nil {
		phrase = phraseAt(doc, first.Path)
	}
	return failure(http.StatusBadRequest, phrase, strings.Join(details, ", "))
}

func phraseAt(doc *document.Node, path string) string {
	nameAt := func(path string) string {
		n, _ := doc.Find(path)
		return n.Get("name").Value()
	}
	value, isJSONPath := strings.CutSuffix(path, ".jsonpath")
	switch attribute, _, isMetadata := strings.Cut(value, ".metadata["); {
	case strings.HasPrefix(path, "statements["):
		return unappliedPhrase
	case isJSONPath && isMetadata:
		return "invalid jsonpath expression for metadata " + nameAt(attribute) + "/" + nameAt(value)
	case isJSONPath:
		return "invalid jsonpath expression for attribute " + nameAt(value)
	default:
		return invalidPhrase
	}
}

func failure(status int, phrase, details string) httpserve.Reply {
	return jsonReply(status, struct {
		Code    string `json:"code"`
		Phrase  string `json:"reasonPhrase"`
		Details string `json:"details"`
	}{strconv.Itoa(status), phrase, details})
}

func jsonReply[T any](status int, body T) httpserve.Reply {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return httpserve.Text(http.StatusInternalServerError, err.Error())
	}
	return httpserve.Reply{Status: status, ContentType: "application/json", Body: text.String()}.With("Cache-Control", "no-store")
}
