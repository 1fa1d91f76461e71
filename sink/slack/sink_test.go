package slack_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	st "github.com/tocsin/tocsin/internal/service/servicetest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/slack"
)

type text struct {
	Type, Text string
	Emoji      *bool
	Verbatim   bool
}

type message struct {
	Text, Parse string
	Mrkdwn      *bool
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
	Blocks      []struct {
		Type   string
		Text   *text
		Fields []text
	}
}

var (
	escaped = regexp.MustCompile(`^(?:[^&<>]+|&amp;|&lt;|&gt;)*$`)
	// ours is all the markup that the tests ask for.
	ours = regexp.MustCompile(`^(?:<!here> <@U012AB3CD> <!subteam\^S012AB3CD>|<https://x\.example/[^<>|\s]*\|Open x\.example>)`)
)

func rules(_ *http.Request, body []byte) (string, error) {
	m, err := st.Decode[message](body)
	switch fallback := ours.ReplaceAllString(m.Text, ""); {
	case err != nil, m.Text == "", st.Length(m.Text) > 4000, len(m.Blocks) > 50:
		return "", errors.New("invalid_payload")
	case m.Mrkdwn == nil || *m.Mrkdwn, m.Parse != "none", !escaped.MatchString(fallback), strings.Contains(fallback, "://"):
		return "", errors.New("markup in text")
	}
	var shown []string
	for _, b := range m.Blocks {
		texts, limit := b.Fields, 2000
		if b.Text != nil {
			texts, limit = []text{*b.Text}, map[string]int{"header": 150, "section": 3000}[b.Type]
		}
		if len(texts) == 0 || len(texts) > 10 {
			return "", errors.New("invalid_blocks")
		}
		for _, t := range texts {
			inert := t.Type == "plain_text" && t.Emoji != nil && !*t.Emoji && escaped.MatchString(t.Text)
			if !inert && (!t.Verbatim || ours.FindString(t.Text) != t.Text) {
				return "", fmt.Errorf("markup in %q", t.Text)
			}
			if t.Text == "" || st.Length(t.Text) > limit {
				return "", errors.New("invalid_blocks")
			}
			shown = append(shown, strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(t.Text))
		}
	}
	return strings.Join(shown, "\n"), nil
}

func service(mentions ...string) st.Service {
	return st.Service{
		Rules: rules, Accepted: st.Reply{Status: 200, Body: "ok"},
		Open: func(origin string, client *http.Client) (sink.Sink, error) {
			return slack.New(slack.Config{URL: origin + "/hook/" + st.Secret, Mentions: mentions, Client: client})
		},
		Refusals: []st.Refusal{
			{Reply: st.Reply{Status: 400, Body: "invalid_payload"}, Says: "invalid_payload", Permanent: true},
			{Reply: st.Reply{Status: 404, Body: "no_service"}, Says: "no_service; the webhook is", Permanent: true},
			{Reply: st.Reply{Status: 410, Body: "channel_is_archived"}, Says: "restore the channel", Permanent: true},
			{Reply: st.Reply{Status: 200, Body: "<html>"}, Says: `in place of "ok"`, Permanent: true},
			{Reply: st.Reply{Status: 500, Body: "rollup_error"}, Says: "rollup_error"},
			{Reply: st.Reply{Status: 429, Header: http.Header{"Retry-After": {"7"}}, Body: "rate_limited"}, Says: "rate_limited", Throttled: true, Wait: 7 * time.Second},
		},
	}
}

func TestService(t *testing.T) { service().Run(t) }

func TestMentionsAllButAResolve(t *testing.T) {
	s := service("@here", "U012AB3CD", "S012AB3CD").Start(t)
	n := st.JSON(`{"title":"P7","text":"<!channel>","link":"https://x.example/?a&b"}`)
	st.Contains(t, s.Deliver(n).Body, "<!here> <@U012AB3CD> <!subteam^S012AB3CD>", "&lt;!channel&gt;", "<https://x.example/?a&amp;b|Open x.example>")
	n.Resolved = true
	if post := s.Deliver(n); strings.Contains(post.Body, "<!") || !strings.HasPrefix(post.Shown, "Resolved: P7\n") {
		t.Errorf("a resolve is sent as %s", post.Body)
	}
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := slack.New(slack.Config{Mentions: []string{"ops"}, Timeout: -1})
	st.Contains(t, fmt.Sprint(err), "url: is required", "mentions[0]: must be", "timeout: ")
}

func FuzzReply(f *testing.F) { service().Fuzz(f) }
