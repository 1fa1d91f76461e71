// Package sms delivers notifications as text messages, through an SMPP 3.4
// server or through Twilio.
//
// A notification's body is the text. It goes to each configured number, or to
// those in its Args "to".
package sms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/recipient"
	"github.com/tocsin/tocsin/internal/smpp"
	"github.com/tocsin/tocsin/sink"
)

const plainText = "text/plain; charset=utf-8"

// A Sink sends each notification as a text. It is a [sink.Sink], a
// [sink.Splitter], a [sink.Describer], a [sink.Previewer] and an [io.Closer].
type Sink struct {
	gateway  gateway
	to       []string
	maxParts int
}

type gateway interface {
	send(ctx context.Context, m message) error
	// describe returns where texts go, whom they are from, and how many may be under way.
	describe() (url, from string, concurrency int)
	close() error
}

// A message is a checked text for one recipient.
type message struct {
	key, to string
	text    smpp.Text
}

// New checks cfg and reads the certificates that it names. It opens no connection.
func New(cfg Config) (*Sink, error) {
	errs := []error{check.Struct(cfg)}
	s := &Sink{maxParts: cmp.Or(cfg.MaxParts, defaultMaxParts)}
	for i, typed := range cfg.To {
		if number, err := parseNumber(typed); err != nil {
			errs = append(errs, &check.FieldError{Field: fmt.Sprintf("to[%d]", i), Err: err})
		} else if !slices.Contains(s.to, number) {
			s.to = append(s.to, number)
		}
	}

	var err error
	switch timeout := cmp.Or(max(cfg.Timeout, 0), defaultTimeout); {
	case cfg.SMPP != nil && cfg.Twilio != nil:
		errs = append(errs, check.Fieldf("twilio", "cannot be set together with smpp"))
	case cfg.SMPP != nil:
		s.gateway, err = newTransmitter(*cfg.SMPP, timeout)
		errs = append(errs, check.Under("smpp", err))
	case cfg.Twilio != nil:
		s.gateway, err = newTwilio(*cfg.Twilio, timeout)
		errs = append(errs, check.Under("twilio", err))
		if s.maxParts > twilioMaxParts {
			errs = append(errs, check.Fieldf("max_parts", "must be at most %d for Twilio", twilioMaxParts))
		}
	default:
		errs = append(errs, check.Fieldf("smpp", "or twilio is required"))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return s, nil
}

// Recipients returns the numbers in n's Args "to", one in each, or else the configured
// ones. A wrong one among right ones is returned too, for Send to refuse.
func (s *Sink) Recipients(n sink.Notification) ([]string, error) {
	return s.orConfigured(recipient.Parser(oneNumber).Split(n))
}

func (s *Sink) orConfigured(named []string, err error) ([]string, error) {
	if err != nil || named != nil {
		return named, err
	}
	if len(s.to) == 0 {
		return nil, sink.Permanent(errors.New(`sms: no recipient; set "to" in the sink or in the action's args`))
	}
	return slices.Clone(s.to), nil
}

func oneNumber(typed string) (string, error) {
	number, err := parseNumber(typed)
	if err != nil {
		return "", sink.Permanent(fmt.Errorf("sms: the recipient %.40q %w", typed, err))
	}
	return number, nil
}

func (s *Sink) compose(n sink.Notification) (to []string, text smpp.Text, err error) {
	if to, err = s.orConfigured(recipient.Parser(oneNumber).All(n)); err != nil {
		return nil, text, err
	}
	body := strings.TrimSpace(strings.ToValidUTF8(string(n.Body), "\uFFFD"))
	if body == "" {
		return nil, text, sink.Permanent(errors.New("sms: the text is empty"))
	}
	return to, smpp.Split(body, s.maxParts), nil
}

// Send returns nil once the gateway has accepted the whole text for
// n.Recipient, which may be left empty where n has only one.
func (s *Sink) Send(ctx context.Context, n sink.Notification) error {
	to, text, err := s.compose(n)
	if err != nil {
		return err
	}
	if len(to) > 1 {
		return sink.Permanent(fmt.Errorf("sms: Recipient must name one of the %d recipients", len(to)))
	}
	return s.gateway.send(ctx, message{key: n.IdempotencyKey, to: to[0], text: text})
}

// Preview returns the text as it would be read, with its sender, recipients,
// alphabet and number of parts as headers.
func (s *Sink) Preview(n sink.Notification) (sink.Notification, error) {
	to, text, err := s.compose(n)
	if err != nil {
		return sink.Notification{}, err
	}
	url, from, _ := s.gateway.describe()
	n.Method, n.URL, n.Args, n.Body, n.ContentType = "", url, nil, []byte(text.String()), plainText
	n.Headers = slices.DeleteFunc(event.Fields{
		{Name: "From", Value: from},
		{Name: "To", Value: strings.Join(to, ", ")},
		{Name: "Alphabet", Value: text.Alphabet()},
		{Name: "Parts", Value: strconv.Itoa(text.Parts())},
	}, func(f event.Field) bool { return f.Value == "" })
	return n, nil
}

// Traits asks for plain text, and for as many sends at once as the gateway takes.
func (s *Sink) Traits() sink.Traits {
	_, _, concurrency := s.gateway.describe()
	return sink.Traits{Concurrency: concurrency, ContentType: plainText, ListArg: recipient.Arg}
}

// Close ends the sink's connections, unbinding first from an SMPP server.
func (s *Sink) Close() error { return s.gateway.close() }
