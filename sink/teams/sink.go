// Package teams posts notifications as Adaptive Cards to a Microsoft Teams
// Workflows webhook.
//
// A body is text, a JSON object of text, title, severity, fields and link, or
// any other JSON, which is laid out as fields. All of it is shown as plain text.
package teams

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/service"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// Config describes a Teams webhook.
type Config struct {
	// URL is the webhook's, and is kept secret. Its query is sent byte for byte.
	URL string `yaml:"url,omitempty" validate:"required"`
	// Mentions are notified of every message but a resolve.
	Mentions []Mention `yaml:"mentions,omitempty" validate:"max=10,dive"`

	// Timeout, TLS, Proxy, Pool and Client are as in [httpsink.Config].
	Timeout time.Duration  `yaml:"timeout,omitempty" file:"positive"`
	TLS     httpsink.TLS   `yaml:"tls,omitempty"`
	Proxy   string         `yaml:"proxy,omitempty"`
	Pool    *httpsink.Pool `yaml:"-" validate:"-"`
	Client  *http.Client   `yaml:"-" validate:"-"`
}

// A Mention is a person to notify.
type Mention struct {
	// ID is a user principal name, which is usually the email address, or a Microsoft Entra object ID.
	ID string `yaml:"id,omitempty" validate:"required,max=128"`
	// Name is what the card shows. It defaults to ID.
	Name string `yaml:"name,omitempty" validate:"max=64"`
}

// A Sink posts each notification as one card.
// It is a [sink.Sink], a [sink.Describer], a [sink.Previewer] and an [io.Closer].
type Sink struct{ *webhook }

type webhook = service.Sink[payload]

// New checks cfg. It opens no connection.
func New(cfg Config) (*Sink, error) {
	mentions, mentionsErr := parseMentions(cfg.Mentions)
	hook, err := service.New(service.Spec[payload]{
		HTTP: httpsink.Config{
			URL: cfg.URL, Judge: judge,
			Timeout: cfg.Timeout, TLS: cfg.TLS, Proxy: cfg.Proxy, Pool: cfg.Pool, Client: cfg.Client,
		},
		// With its burst, this is never more than four in a second.
		Traits:  sink.Traits{Concurrency: 1, Rate: 2, Burst: 2},
		Compose: func(n sink.Notification) (payload, error) { return compose(service.Read(n), mentions), nil },
	}, check.Struct(cfg), mentionsErr)
	if err != nil {
		return nil, err
	}
	return &Sink{hook}, nil
}

func parseMentions(list []Mention) ([]entity, error) {
	var entities []entity
	var errs []error
	for i, who := range list {
		name := cmp.Or(who.Name, who.ID)
		if strings.ContainsFunc(who.ID+name, func(r rune) bool { return r == '<' || r == '>' || !unicode.IsPrint(r) }) {
			errs = append(errs, check.Fieldf(fmt.Sprintf("mentions[%d]", i), "cannot hold <, > or a control character"))
		}
		if strings.ContainsFunc(who.ID, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII }) {
			errs = append(errs, check.Fieldf(fmt.Sprintf("mentions[%d].id", i), "must be a user principal name or an object ID"))
		}
		entities = append(entities, entity{Type: "mention", Text: "<at>" + name + "</at>", Mentioned: person{ID: who.ID, Name: name}})
	}
	return entities, errors.Join(errs...)
}

type refusal struct {
	Error struct{ Code, Message string } `json:"error"`
}

var innerStatus = regexp.MustCompile(`returned HTTP error ([45]\d\d)`)

// judge takes the 202 of a workflow as a delivery, since nothing more is ever
// told. A connector answers 200 whatever happens, with any failure in the body.
func judge(r *httpsink.Reply) error {
	if r.Status == http.StatusOK {
		body, _ := r.Body()
		if inner := innerStatus.FindSubmatch(body); inner != nil {
			r.Status, _ = strconv.Atoi(string(inner[1]))
		} else if bytes.Contains(body, []byte("delivery failed")) {
			r.Status = http.StatusBadGateway
		}
	}
	if reply := service.Decode[refusal](r).Error; reply.Code != "" {
		return r.Explain(reply.Code + ": " + reply.Message)
	}
	return r.Err()
}
