package servicetest

import (
	"encoding/json"
	"flag"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/sink"
)

// Text returns a notification whose body is text.
func Text(text string) sink.Notification {
	return sink.Notification{IdempotencyKey: "k1", Rule: "pressure", Body: []byte(text), ContentType: "text/plain; charset=utf-8"}
}

// JSON returns a notification whose body a template wrote as JSON.
func JSON(body string) sink.Notification {
	n := Text(body)
	n.ContentType = "application/json"
	return n
}

// Event returns the notification of an action that has no body.
func Event(data string) sink.Notification {
	n := Text(data)
	n.ContentType = ""
	return n
}

// Check is [rapid.Check] with a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// HostileText draws up to some hundred kilobytes of every service's markup, and of awkward characters.
func HostileText() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.StringN(0, 4, -1), rapid.SampledFrom([]string{
		"<!channel>", "<@U012AB3CD>", "<@&42>", "@everyone", "@here", "<at>Ops</at>", "&amp;", "&", "<", ">",
		"*a*", "_a_", "~~a~~", "||a||", "```", "\n# a", "\n-# a", "\n> a", "\n1. a", "[a](https://x.example)", ":fire:",
		"https://x.example/a", "www.x.example", "discord.gg/a", "{{DATE(2030-01-01T00:00:00Z)}}", "{{{TIME(", "\\", "\"",
		" ", "\r\n", "\x00", "\xff", "\u2028", "\u202e", "e\u0301", "語", "😀", "👩\u200d🚒", "word",
	}))
	return rapid.Custom(func(t *rapid.T) string {
		text := strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), "")
		return strings.Repeat(text, rapid.SampledFrom([]int{1, 1, 2, 30, 400, 4000}).Draw(t, "times"))
	})
}

func hostileNotification(t *rapid.T) sink.Notification {
	text := func() string { return HostileText().Draw(t, "text") }
	short := func() string { s := text(); return s[:min(len(s), 3000)] }
	fields := map[string]string{short(): text()}
	name, value := short(), short()
	for i := range rapid.SampledFrom([]int{0, 3, 24, 29, 120}).Draw(t, "fields") {
		fields[strconv.Itoa(i)+name] = value
	}
	encode := func(body map[string]any) string {
		data, err := json.Marshal(body)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	var n sink.Notification
	switch rapid.IntRange(0, 2).Draw(t, "form") {
	case 0:
		n = Text(text())
	case 1:
		n = JSON(encode(map[string]any{
			"title": text(), "text": text(), "severity": short(), "fields": fields, "link": "https://x.example/?" + short(),
		}))
	default:
		n = Event(encode(map[string]any{
			"message": text(), "data": fields, "@alert": map[string]any{"key": short(), "samples": []string{text()}},
		}))
	}
	n.Rule, n.OrderKey, n.Resolved = short(), "k"+short(), rapid.IntRange(0, 4).Draw(t, "resolved") == 4
	return n
}
