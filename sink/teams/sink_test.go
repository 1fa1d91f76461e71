package teams_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/event"
	st "github.com/tocsin/tocsin/internal/service/servicetest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/teams"
)

const query = "sp=%2Ftriggers%2fmanual&api-version=1&sig=" + st.Secret

var (
	markup   = regexp.MustCompile(`</?\w|\{\{|://|www\.\w`)
	mentions = regexp.MustCompile(`^(?:<at>[^<>]+</at> ?)+$`)
)

func rules(r *http.Request, body []byte) (string, error) {
	e, err := event.Parse(body)
	if err != nil || len(body) > 28000 || r.URL.RawQuery != query {
		return "", errors.New("malformed, too large or wrongly signed")
	}
	get := func(v event.Value, name string) event.Value {
		for key, member := range v.Members() {
			if key == name {
				return member
			}
		}
		return event.Value{}
	}
	attachment := e.Get(event.MustPath("attachments[0]"))
	card := get(attachment, "content")
	if get(attachment, "contentType").Text() != "application/vnd.microsoft.card.adaptive" ||
		get(card, "type").Text() != "AdaptiveCard" || get(card, "body").Len() == 0 {
		return "", errors.New("not a card")
	}
	var shown []string
	for block := range get(card, "body").Elements() {
		if get(block, "type").Text() != "RichTextBlock" && !mentions.MatchString(get(block, "text").Text()) {
			return "", fmt.Errorf("markdown is read in %v", block)
		}
		line := ""
		for run := range get(block, "inlines").Elements() {
			line += get(run, "text").Text()
		}
		if found := markup.FindString(line); found != "" {
			return "", fmt.Errorf("markup: %q", found)
		}
		shown = append(shown, strings.ReplaceAll(line, "\u200b", ""))
	}
	return strings.Join(shown, "\n"), nil
}

func service(mentions ...teams.Mention) st.Service {
	const failed = "Webhook message delivery failed with error: "
	return st.Service{
		Rules: rules, Accepted: st.Reply{Status: 202},
		Open: func(origin string, client *http.Client) (sink.Sink, error) {
			return teams.New(teams.Config{URL: origin + "/invoke?" + query, Mentions: mentions, Client: client})
		},
		Refusals: []st.Refusal{
			{Reply: st.Reply{Status: 200, Body: failed + "Microsoft Teams endpoint returned HTTP error 429 with"}, Says: "429 Too Many", Throttled: true},
			{Reply: st.Reply{Status: 200, Body: failed + "Microsoft Teams endpoint returned HTTP error 413 with"}, Says: "413", Permanent: true},
			{Reply: st.Reply{Status: 200, Body: failed + "Error contacting"}, Says: "Error contacting"},
			{Reply: st.Reply{Status: 400, Body: `{"error":{"code":"Disabled","message":"It is off."}}`}, Says: "Disabled: It is off.", Permanent: true},
		},
	}
}

func TestService(t *testing.T) { service().Run(t) }

func TestMentionsAllButAResolve(t *testing.T) {
	s := service(teams.Mention{ID: "ops@x.example", Name: "Ops"}).Start(t)
	n := st.JSON(`{"title":"P7","link":"https://x.example/a"}`)
	st.Contains(t, s.Deliver(n).Body, `"text":"<at>Ops</at>","mentioned":{"id":"ops@x.example","name":"Ops"}`, `"url":"https://x.example/a"`)
	n.Resolved = true
	if post := s.Deliver(n); strings.Contains(post.Body, "<at>") || post.Shown != "Resolved: P7" {
		t.Errorf("a resolve is sent as %s", post.Body)
	}
}

func TestTheLargestCardFits(t *testing.T) {
	s := service(slices.Repeat([]teams.Mention{{ID: strings.Repeat(`"`, 128)}}, 10)...).Start(t)
	long := `"` + strings.Repeat("語", 9000) + `"`
	post := s.Deliver(st.JSON(`{"title":` + long + `,"text":` + long + `,"link":"https://x.example/` + strings.Repeat("a", 1980) +
		`","fields":{` + strings.Repeat(`"a":`+long+`,`, 40) + `"b":1}}`))
	st.Contains(t, post.Body, "Action.OpenUrl", " more")
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := teams.New(teams.Config{Mentions: []teams.Mention{{Name: "<b>"}}})
	st.Contains(t, fmt.Sprint(err), "url: is required", "mentions[0].id: is required", "mentions[0]: cannot hold")
}

func FuzzReply(f *testing.F) { service().Fuzz(f) }
