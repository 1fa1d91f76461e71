package admin

import (
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/internal/veil"
)

// An excerpt is the start of an event. It is text, not nested JSON,
// since it may be broken and a browser would round its numbers.
type excerpt struct {
	Text  string `json:"text"`
	Bytes int    `json:"bytes"`
	Cut   bool   `json:"cut,omitempty"`
}

func excerptOf(start []byte, size int, hidden *veil.Veil) excerpt {
	if len(start) < size {
		return excerpt{Text: hidden.HideStart(string(start)), Bytes: size, Cut: true}
	}
	return excerpt{Text: hidden.Hide(string(start)), Bytes: size}
}

// shownHeaders hides credentials, which a source should have left out.
func shownHeaders(headers event.Fields, hidden *veil.Veil) map[string]string {
	shown := make(map[string]string, len(headers))
	for _, f := range headers {
		shown[f.Name] = hidden.Hide(redact.Header(f.Name, f.Value))
	}
	return shown
}

// A search is words that must all occur, in any letter case.
type search []string

func searchFor(text string) search {
	const mostWords = 8
	words := strings.Fields(strings.ToLower(text))
	return words[:min(len(words), mostWords)]
}

func (s search) finds(texts ...string) bool {
words:
	for _, word := range s {
		for _, text := range texts {
			if strings.Contains(strings.ToLower(text), word) {
				continue words
			}
		}
		return false
	}
	return true
}
