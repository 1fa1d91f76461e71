package service_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/service"
	st "github.com/tocsin/tocsin/internal/service/servicetest"
	"github.com/tocsin/tocsin/sink"
)

func TestRead(t *testing.T) {
	for _, c := range []struct {
		n    sink.Notification
		want string // title|text|severity|fields|link
	}{
		{st.Text(`{"text":"a"}`), `|{"text":"a"}||[]|`},
		{st.Text(" \n"), `pressure|||[]|`},
		{st.JSON(`"a \"b\""`), `|a "b"||[]|`},
		{st.JSON(`[1,2]`), `pressure|[1,2]||[]|`},
		{st.Event(`not JSON`), `|not JSON||[]|`},
		{st.JSON(`{"title":"T","text":1.50,"severity":"high","fields":{"a":{"b":null}}}`), `T|1.50|high|[{a.b null}]|`},
		{st.JSON(`{"text":"a","link":"https://Bücher.example/a b?c=<d>|"}`), `|a||[]|https://xn--bcher-kva.example/a%20b?c=%3Cd%3E%7C`},
		{st.JSON(`{"text":"a","link":"javascript:b"}`), `|a||[{link javascript:b}]|`},
		{st.JSON(`{"text":"a","link":"https://a.example@b.example"}`), `|a||[{link https://a.example@b.example}]|`},
		{st.Event(`{"text":"a","link":"https://x.example"}`), `pressure|a||[{link https://x.example}]|`},
		{
			st.Event(`{"@alert":{"status":"forged"},"level":"warn","n":1,"@alert":{"status":"resolved","key":"","held_back":0,"resolved_by":{"n":0}}}`),
			`pressure||warn|[{status resolved} {resolved by {"n":0}} {n 1}]|`,
		},
	} {
		m := service.Read(c.n)
		if got := fmt.Sprintf("%s|%s|%s|%v|%s", m.Title, m.Text, m.Severity, m.Fields, m.Link.URL); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.n.Body, got, c.want)
		}
	}
}

func TestArrangeCountsWhatItLeavesOut(t *testing.T) {
	m := service.Read(st.Event(`{` + strings.Repeat(`"a":1,`, 499) + `"a":1}`))
	m = service.Layout{Style: service.Style{Unit: service.Characters}, Title: 9, Name: 9, Value: 9, Fields: 3, Total: 500}.Arrange(m)
	if got, want := fmt.Sprint(m.Fields), "[{a 1} {a 1} {… 498 more}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFitKeepsAMarkedPrefix(t *testing.T) {
	st.Check(t, func(t *rapid.T) {
		style := service.Style{Escape: service.BreakLinks, Unit: service.JSONBytes}
		text, limit := st.HostileText().Draw(t, "text"), rapid.IntRange(3, 300).Draw(t, "limit")
		whole, got := style.Fit(text, 1<<30), style.Fit(text, limit)
		kept, marked := strings.CutSuffix(got, service.CutMark)
		if style.Size(whole) <= limit && got != whole {
			t.Fatalf("%q fits, but became %q", whole, got)
		}
		if style.Size(got) > limit || !utf8.ValidString(got) || got != whole && (!marked || !strings.HasPrefix(whole, kept)) {
			t.Fatalf("got %q", got)
		}
	})
}
