package discord_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	st "github.com/tocsin/tocsin/internal/service/servicetest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/discord"
)

type message struct {
	Content, Username string
	ThreadName        string                                 `json:"thread_name"`
	Allowed           struct{ Parse, Users, Roles []string } `json:"allowed_mentions"`
	Embeds            []struct {
		Title, Description string
		Color              int
		Author             struct{ Name, URL string }
		Fields             []struct {
			Name, Value string
			Inline      bool
		}
	}
}

const ours = "@here <@7> <@&8> "

var (
	escapes = regexp.MustCompile(`\\([[:punct:]])`)
	markup  = regexp.MustCompile("(?m)[\\\\*_~`|<>\\[\\]]|@\\w|://|:\\w+:|gg/|^ *(?:#|-|\\d+\\. )")
)

func rules(r *http.Request, body []byte) (string, error) {
	m, err := st.Decode[message](body)
	if err != nil || r.URL.Query().Get("wait") != "true" || m.Allowed.Parse == nil || len(m.Embeds) > 10 ||
		m.Content == "" && len(m.Embeds) == 0 || st.Length(m.ThreadName) > 100 || st.Length(m.Content) > 2000 {
		return "", errors.New("invalid form body")
	}
	var shown []string
	total := 0
	show := func(text string, least, most int) {
		if total += st.Length(text); st.Length(strings.TrimSpace(text)) < least || st.Length(text) > most {
			err = fmt.Errorf("a text must have %d to %d characters", least, most)
		}
		if found := markup.FindString(escapes.ReplaceAllString(text, "\x00")); found != "" {
			err = fmt.Errorf("markup: %q", found)
		}
		if text != "" {
			shown = append(shown, strings.ReplaceAll(escapes.ReplaceAllString(text, "$1"), "\u200b", ""))
		}
	}
	show(strings.TrimPrefix(m.Content, ours), 0, 2000)
	total = 0
	for _, e := range m.Embeds {
		show(e.Author.Name, 0, 256)
		show(e.Title, 0, 256)
		show(e.Description, 0, 4096)
		for _, f := range e.Fields {
			show(f.Name, 1, 256)
			show(f.Value, 1, 1024)
		}
		if len(e.Fields) > 25 || total > 6000 || len(e.Author.URL) > 2048 {
			return "", errors.New("embed too large")
		}
	}
	return strings.Join(shown, "\n"), err
}

func service(mentions ...string) st.Service {
	return st.Service{
		Rules: rules, Accepted: st.Reply{Status: 200, Body: `{"id":"1"}`},
		Open: func(origin string, client *http.Client) (sink.Sink, error) {
			return discord.New(discord.Config{URL: origin + "/hook/" + st.Secret + "?wait=false&thread_id=5", Forum: true, Mentions: mentions, Client: client})
		},
		Refusals: []st.Refusal{
			{
				Reply: st.Reply{Status: 429, Header: http.Header{"Retry-After": {"2"}}, Body: `{"message":"Slow down","retry_after":1.25}`},
				Says:  "Requests: Slow down", Throttled: true, Wait: 1250 * time.Millisecond,
			},
			{Reply: st.Reply{Status: 429, Header: http.Header{"Retry-After": {"9"}}, Body: "banned"}, Says: "banned", Throttled: true, Wait: 9 * time.Second},
			{Reply: st.Reply{Status: 400, Body: `{"message":"Invalid","code":50035,"errors":{"a":1}}`}, Says: `Invalid (code 50035) {"a":1}`, Permanent: true},
			{Reply: st.Reply{Status: 502}, Says: "502"},
		},
	}
}

func TestService(t *testing.T) { service().Run(t) }

func TestMentionsAllButAResolve(t *testing.T) {
	s := service("here", "user:7", "role:8").Start(t)
	n := st.Text(strings.Repeat("@everyone ", 300))
	post := s.Deliver(n)
	st.Contains(t, post.Target+post.Body, "?thread_id=5&wait=true", `"content":"`+ours, `{"parse":["everyone"],"users":["7"],"roles":["8"]}`)
	n.Resolved = true
	st.Contains(t, s.Deliver(n).Body, `"title":"Resolved"`, `"allowed_mentions":{"parse":[]}`)
}

func TestLeavesADeletedWebhookAlone(t *testing.T) {
	s := service().Start(t)
	s.Force(st.Reply{Status: 404, Body: `{"message":"Unknown Webhook","code":10015}`})
	first := s.Send(t.Context(), st.Text("a"))
	s.Force(st.Reply{})
	if second := s.Send(t.Context(), st.Text("a")); !sink.IsPermanent(first) || !sink.IsPermanent(second) || len(s.Posts()) > 0 {
		t.Errorf("got %v, then %v", first, second)
	}
}

func TestWaitsForAnEmptyBucket(t *testing.T) {
	svc := service()
	svc.Accepted.Header = http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset-After": {"50.5"}}
	s := svc.Start(t)
	s.Deliver(st.Text("a"))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := s.Send(ctx, st.Text("b")); !errors.Is(err, context.DeadlineExceeded) || len(s.Posts()) != 1 {
		t.Errorf("got %v and %d posts, want the second held back", err, len(s.Posts()))
	}
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := discord.New(discord.Config{URL: "hook", Mentions: []string{"user:ops"}, Username: strings.Repeat("a", 81)})
	st.Contains(t, fmt.Sprint(err), "url: must start", "mentions[0]: must be", "username: must be at most 80")
}

func FuzzReply(f *testing.F) { service().Fuzz(f) }
