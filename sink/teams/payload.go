package teams

import (
	"strings"

	"github.com/tocsin/tocsin/internal/service"
)

// Sizes in bytes of JSON.
const (
	maxPayload = 28000
	maxFields  = 30
	// frameSize is ample for a card without its texts, and partSize for what surrounds a field or mention.
	frameSize = 1200
	partSize  = 160
)

type payload struct {
	Type        string       `json:"type"`
	Attachments []attachment `json:"attachments"`
}

type attachment struct {
	ContentType string  `json:"contentType"`
	ContentURL  *string `json:"contentUrl"`
	Content     card    `json:"content"`
}

type card struct {
	Schema  string    `json:"$schema"`
	Type    string    `json:"type"`
	Version string    `json:"version"`
	Body    []element `json:"body"`
	Actions []action  `json:"actions,omitempty"`
	Teams   extension `json:"msteams"`
}

type element struct {
	Type    string    `json:"type"`
	Text    string    `json:"text,omitempty"`
	Inlines []element `json:"inlines,omitempty"`
	Weight  string    `json:"weight,omitempty"`
	Size    string    `json:"size,omitempty"`
	Color   string    `json:"color,omitempty"`
	Spacing string    `json:"spacing,omitempty"`
	Wrap    bool      `json:"wrap,omitempty"`
}

type action struct {
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

type extension struct {
	Width    string   `json:"width"`
	Entities []entity `json:"entities,omitempty"`
}

type entity struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Mentioned person `json:"mentioned"`
}

type person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// paragraph is how all of an event's text is sent: a TextBlock or FactSet would read it as Markdown.
func paragraph(spacing string, runs ...element) element {
	for i := range runs {
		runs[i].Type = "TextRun"
	}
	return element{Type: "RichTextBlock", Spacing: spacing, Inlines: runs}
}

func compose(m service.Message, mentions []entity) payload {
	if m.Resolved {
		mentions = nil
	}
	style := service.Style{Escape: escape, Unit: service.JSONBytes}
	room := maxPayload - frameSize - maxFields*partSize - len(m.Link.URL) - len(m.Link.Label)
	var tags []string
	for _, who := range mentions {
		tags = append(tags, who.Text)
		room -= partSize + style.Size(who.Text+who.Text+who.Mentioned.ID+who.Mentioned.Name)
	}
	m = service.Layout{
		Style: style, Title: room / 20, Text: room * 3 / 4, Name: 250, Value: 2000, Fields: maxFields, Total: room,
	}.Arrange(m.Labelled())

	c := card{
		Schema: "http://adaptivecards.io/schemas/adaptive-card.json", Type: "AdaptiveCard", Version: "1.2",
		Teams: extension{Width: "Full", Entities: mentions},
	}
	if m.Title != "" {
		c.Body = append(c.Body, paragraph("", element{Text: m.Title, Weight: "Bolder", Size: "Medium", Color: color(m)}))
	}
	if m.Text != "" {
		c.Body = append(c.Body, paragraph("", element{Text: m.Text}))
	}
	for _, f := range m.Fields {
		c.Body = append(c.Body, paragraph("Small", element{Text: f.Name + ": ", Weight: "Bolder"}, element{Text: f.Value}))
	}
	if len(tags) > 0 {
		c.Body = append(c.Body, element{Type: "TextBlock", Text: strings.Join(tags, " "), Wrap: true})
	}
	if m.Link.URL != "" {
		c.Actions = []action{{Type: "Action.OpenUrl", Title: m.Link.Label, URL: m.Link.URL}}
	}
	return payload{Type: "message", Attachments: []attachment{{ContentType: "application/vnd.microsoft.card.adaptive", Content: c}}}
}

func color(m service.Message) string {
	switch severity := service.SeverityOf(m.Severity); {
	case m.Resolved:
		return "Good"
	case severity == service.Critical, severity == service.Error:
		return "Attention"
	case severity == service.Warning:
		return "Warning"
	default:
		return ""
	}
}

// escape breaks up what is read even in a TextRun: tags such as <at>, and the macros {{DATE()}} and {{TIME()}}.
func escape(before, r rune, after string) string {
	if r == '<' && !strings.HasPrefix(after, " ") || r == '{' && strings.HasPrefix(after, "{") {
		return string(r) + service.Break
	}
	return service.BreakLinks(before, r, after)
}
