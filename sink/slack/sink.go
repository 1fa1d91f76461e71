// Package slack posts notifications to a Slack incoming webhook.
//
// A body is text, a JSON object of text, title, severity, fields and link, or
// any other JSON, which is laid out as fields. All of it is shown as plain text.
package slack

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/service"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// Config describes a Slack webhook.
type Config struct {
	// URL is the webhook's, and is kept secret.
	URL string `yaml:"url,omitempty" validate:"required"`
	// Mentions are notified of every message but a resolve. Each is "here",
	// "channel", "everyone", or the ID of a member or user group.
	Mentions []string `yaml:"mentions,omitempty" validate:"max=20"`

	// Timeout, TLS, Proxy, Pool and Client are as in [httpsink.Config].
	Timeout time.Duration  `yaml:"timeout,omitempty" file:"positive"`
	TLS     httpsink.TLS   `yaml:"tls,omitempty"`
	Proxy   string         `yaml:"proxy,omitempty"`
	Pool    *httpsink.Pool `yaml:"-" validate:"-"`
	Client  *http.Client   `yaml:"-" validate:"-"`
}

// A Sink posts each notification as one message.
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
		Traits:  sink.Traits{Concurrency: 1, Rate: 1, Burst: 3},
		Compose: func(n sink.Notification) (payload, error) { return compose(service.Read(n), mentions), nil },
	}, check.Struct(cfg), mentionsErr)
	if err != nil {
		return nil, err
	}
	return &Sink{hook}, nil
}

var memberOrGroup = regexp.MustCompile(`^[UWS][A-Z0-9]{6,20}$`)

// parseMentions returns the markup that notifies all of list.
func parseMentions(list []string) (string, error) {
	var marks []string
	var errs []error
	for i, who := range list {
		switch who = strings.TrimPrefix(strings.TrimSpace(who), "@"); {
		case who == "here", who == "channel", who == "everyone":
			marks = append(marks, "<!"+who+">")
		case !memberOrGroup.MatchString(who):
			errs = append(errs, check.Fieldf(fmt.Sprintf("mentions[%d]", i),
				"must be here, channel, everyone, or the ID of a member or user group, such as U012AB3CD"))
		case who[0] == 'S':
			marks = append(marks, "<!subteam^"+who+">")
		default:
			marks = append(marks, "<@"+who+">")
		}
	}
	return strings.Join(marks, " "), errors.Join(errs...)
}

// judge reads the one word that Slack answers with.
func judge(r *httpsink.Reply) error {
	body, whole := r.Body()
	code := strings.TrimSpace(string(body))
	switch {
	case code == "rate_limited":
		r.Status = http.StatusTooManyRequests
	case r.Status == http.StatusOK && whole && code != "ok" && code != "":
		return sink.Permanent(fmt.Errorf(`200 OK, but in place of "ok": %s`, code))
	}
	return r.Explain(advice(code))
}

func advice(code string) string {
	switch code {
	case "invalid_token", "no_service", "no_service_id", "no_active_hooks", "no_team", "team_disabled":
		return code + "; the webhook is mistyped, disabled or removed"
	case "channel_not_found", "channel_is_archived":
		return code + "; restore the channel, or make a webhook for another"
	case "action_prohibited", "posting_to_general_channel_denied":
		return code + "; an administrator has restricted posting to this channel"
	default:
		return ""
	}
}
