package slack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/service"
)

const (
	maxHeader  = 150
	maxSection = 3000
	// maxFields is how many fields one section takes.
	maxFields = 10
)

type payload struct {
	// Text is only for push notifications, as there are blocks. The four
	// settings after it keep Slack from looking into it.
	Text        string  `json:"text"`
	Mrkdwn      bool    `json:"mrkdwn"`
	Parse       string  `json:"parse"`
	UnfurlLinks bool    `json:"unfurl_links"`
	UnfurlMedia bool    `json:"unfurl_media"`
	Blocks      []block `json:"blocks"`
}

type block struct {
	Type   string `json:"type"`
	Text   text   `json:"text,omitzero"`
	Fields []text `json:"fields,omitempty"`
}

type text struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Emoji    *bool  `json:"emoji,omitempty"`
	Verbatim bool   `json:"verbatim,omitempty"`
}

// plain is how all of an event's text is sent: mrkdwn has no escape for its * and _.
func plain(s string) text { return text{Type: "plain_text", Text: s, Emoji: new(false)} }

func markup(s string) block {
	return block{Type: "section", Text: text{Type: "mrkdwn", Text: s, Verbatim: true}}
}

func compose(m service.Message, mentions string) payload {
	m = m.Labelled()
	p := payload{Text: summarize(m), Parse: "none"}
	m = service.Layout{
		Style: service.Style{Escape: escape, Unit: service.Characters},
		Title: maxHeader, Text: maxSection, Name: 150, Value: 1500, Fields: 3 * maxFields, Total: 10000,
	}.Arrange(m)

	if m.Title != "" {
		p.Blocks = append(p.Blocks, block{Type: "header", Text: plain(m.Title)})
	}
	if m.Text != "" {
		p.Blocks = append(p.Blocks, block{Type: "section", Text: plain(m.Text)})
	}
	for fields := range slices.Chunk(m.Fields, maxFields) {
		section := block{Type: "section"}
		for _, f := range fields {
			section.Fields = append(section.Fields, plain(f.Name+": "+f.Value))
		}
		p.Blocks = append(p.Blocks, section)
	}
	if m.Link.URL != "" {
		p.Blocks = append(p.Blocks, markup("<"+strings.ReplaceAll(m.Link.URL, "&", "&amp;")+"|"+m.Link.Label+">"))
	}
	if mentions != "" && !m.Resolved {
		p.Text, p.Blocks = mentions+" "+p.Text, append(p.Blocks, markup(mentions))
	}
	return p
}

func summarize(m service.Message) string {
	style := service.Style{Unit: service.Characters, Escape: func(before, r rune, after string) string {
		return cmp.Or(escape(before, r, after), service.BreakLinks(before, r, after))
	}}
	return strings.TrimSpace(style.Fit(m.Title, maxHeader) + "\n" + style.Fit(m.Text, maxSection))
}

func escape(_, r rune, _ string) string {
	switch r {
	case '&':
		return "&amp;"
	case '<':
		return "&lt;"
	case '>':
		return "&gt;"
	default:
		return ""
	}
}
