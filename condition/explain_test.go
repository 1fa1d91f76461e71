package condition_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/predicate"
)

func eventOf(t rapid.TB, data string) *event.Event {
	t.Helper()
	e, err := event.Parse([]byte(data))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// sketch writes a clause on one line.
func sketch(c condition.Clause) string {
	var parts []string
	for _, r := range c.Saw {
		parts = append(parts, r.Text+"="+r.Value)
	}
	for _, part := range c.Clauses {
		parts = append(parts, sketch(part))
	}
	result := fmt.Sprint(c.Result)
	if c.Skipped {
		result = "skipped"
	}
	if c.Operator != "" {
		c.Text = c.Operator
	}
	return c.Text + ":" + result + "{" + strings.Join(parts, "; ") + "}"
}

func TestExplainShowsEachClauseAndWhatItSaw(t *testing.T) {
	e := eventOf(t, `{"a":1,"s":"Disk","tags":["x"],"long":"`+strings.Repeat("é", 100)+`"}`)
	for src, want := range map[string]string{
		`a == 2 AND (s != 'x' OR NOT b)`: `and:false{a == 2:false{a=1}; or:true{s != 'x':true{s="Disk"}; not:true{b:false{b=missing}}}}`,
		`0 < a < 1`:                      `and:false{0 < a:true{a=1}; a < 1:false{a=1}}`,
		"lower(s)\n  not in ('disk')":    `lower(s) not in ('disk'):false{s="Disk"; lower(s)="disk"}`,
		`s.starts_with('D') && 1 < 2`:    `and:true{s.starts_with('D'):true{s="Disk"}; 1 < 2:true{}}`,
		`tags[a - 1] == 'x'`:             `tags[a - 1] == 'x':true{tags=["x"]; a=1; tags[a - 1]="x"}`,
		`a == 2 AND fickle(a)`:           `and:false{a == 2:false{a=1}; fickle(a):skipped{}}`,
		`long`:                           `long:true{long="` + strings.Repeat("é", 59) + `…}`,
	} {
		if got := sketch(condition.MustCompile(src, fickle).Explain(e)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", src, got, want)
		}
	}
}

func TestExplainHints(t *testing.T) {
	for _, tc := range []struct{ src, data, want string }{
		{`sevrity == 1`, `{"severity":1}`, `sevrity is missing, but the event has severity`},
		{`a.tpye == 1`, `{"a":{"type":1}}`, `a.tpye is missing, but the event has a.type`},
		{`evnt.id == 1`, `{"id":1,"event":{"id":1}}`, `evnt.id is missing, but the event has event.id`},
		{`event.severity == 1`, `{"event":{"Severity":1}}`, `event.severity is missing, but the event has event.Severity; letter case counts`},
		{`id == 1`, `{"data":{"device":{"id":1}}}`, `id is missing, but the event has data.device.id`},
		{`data.id == 1`, `{"id":1}`, `data.id is missing, but the event has id`},
		{`items.id == 1`, `{"items":[{"id":1}]}`, `items.id is missing, but the event has items[0].id`},
		{`user_id == 1`, `{"user-id":1}`, `user_id is missing, but the event has .["user-id"]`},
		{`data.id == 1`, `{"data":"{\"id\":1}"}`, `data.id is missing, as data is text that holds JSON, and a path does not look inside text`},
		{`data.id == 1`, `{"data":7}`, `data.id is missing, as data is a number`},
		{`tags[2] == 1`, `{"tags":[1]}`, `tags[2] is missing, as tags is a list of 1`},
		{`sensor1 == 1`, `{"sensor2":1}`, ``},
		{`level == 1`, `{"host":1,"a":2}`, ``},
		{`t > 5`, `{"t":"7 C"}`, `5 is a number, but t is text that does not spell one`},
		{`t > 5`, `{"t":"4"}`, ``},
		{`t > 5`, `{"t":{"value":7}}`, `t is an object and 5 is a number, which have no order`},
		{`t > '9'`, `{"t":"10"}`, `both are text, and so are ordered letter by letter; number() makes a number of one`},
		{`on == true`, `{"on":1}`, `on is a number and true is a boolean, which are never equal`},
		{`on == true`, `{"on":"false"}`, ``},
		{`tags == 'a'`, `{"tags":["a"]}`, `tags is a list and 'a' is text, which are never equal; write 'a' in tags to look among its elements`},
		{`s == 'high'`, `{"s":"HIGH "}`, `they differ only in letter case or in spaces at the ends; lower() and trim() remove that`},
		{`s in ['low', 'high']`, `{"s":"High"}`, `they differ only in letter case or in spaces at the ends; lower() and trim() remove that`},
		{`s == 'high'`, `{"s":"low"}`, ``},
		{`s =~ 'a'`, `{"s":["a"]}`, `s is a list, and this test wants text`},
	} {
		if got := strings.Join(condition.MustCompile(tc.src).Explain(eventOf(t, tc.data)).Hints, "|"); got != tc.want {
			t.Errorf("%s on %s:\n got %s\nwant %s", tc.src, tc.data, got, tc.want)
		}
	}
}

func TestExplainHidesVariables(t *testing.T) {
	const secret = "hunter2-s3cret"
	e := eventOf(t, `{"token":"`+secret+`","late":"`+strings.Repeat("x", 112)+secret+`","open":"(","pin":4711}`)
	for _, tc := range []struct{ written, value, want string }{
		{`token == '${S}'`, secret, `token == '${S}':true{token="${S}"}`},
		{`upper('${S}' + token) == late`, secret, `upper('${S}' + token) == late:false{token="${S}"; late="` + strings.Repeat("x", 112) + `${S}"}`},
		{`open =~ open + '${S}'`, secret, `open =~ open + '${S}':false{open="("}`},
		{`NOT (${S})`, `hunter2 == 1 OR tokn == 's3cret'`, `not:true{${S}:false{}}`},
		{`pin == ${S}`, `4711`, `pin == ${S}:true{pin=${S}}`},
		{`${S} > 1`, `hunter2.token`, `${S} > 1:false{}`},
	} {
		variable := predicate.Variable{Name: "S", Value: tc.value, Offset: strings.Index(tc.written, "${S}")}
		c := condition.MustCompile(strings.Replace(tc.written, "${S}", tc.value, 1))
		p := predicate.Of(c)
		if p.SetVariables(variable); p.Redacted() != tc.written {
			t.Errorf("%s is redacted as %s", tc.written, p.Redacted())
		}
		clause := c.Explain(e)
		if got := sketch(clause); got != tc.want {
			t.Errorf("%s:\n got %s\nwant %s", tc.written, got, tc.want)
		}
		if whole := strings.ToLower(fmt.Sprint(clause)); strings.Contains(whole, "hunt") || strings.Contains(whole, "s3cret") {
			t.Errorf("%s shows the variable: %s", tc.written, whole)
		}
	}
}

// Each clause's text is itself a condition, and must give the result that is shown beside it.
func TestExplainAgreesWithMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, err := condition.Compile(drawCondition(t, 3), fickle)
		if err != nil {
			t.Skip(err)
		}
		e := eventOf(t, drawEvent(t))
		var agree func(*condition.Condition, condition.Clause)
		agree = func(c *condition.Condition, clause condition.Clause) {
			if matched, err := c.Match(e); !clause.Skipped && (matched != clause.Result || (err != nil) != (clause.Error != "")) {
				t.Fatalf("%s: Match gives %v, %v, and Explain %+v", c, matched, err, clause)
			}
			for _, part := range clause.Clauses {
				if !strings.HasSuffix(part.Text, "…") {
					agree(condition.MustCompile(part.Text, fickle), part)
				}
			}
		}
		whole := c.Explain(e)
		agree(c, whole)
		distance := distanceOf(c, e)
		if text := c.String(); !strings.Contains(text, "fickle") && !strings.Contains(text, "=~ y") && (distance == 0) != whole.Result {
			t.Fatalf("%s is %v, at a distance of %v", c, whole.Result, distance)
		}
	})
}

func distanceOf(c *condition.Condition, e *event.Event) float64 {
	return predicate.NewExplainer(slices.Values([]*predicate.Predicate{}), nil).Distance(predicate.Of(c), e)
}

func TestDistancePutsTheLikeliestRuleFirst(t *testing.T) {
	e := eventOf(t, `{"device":"d7","temperature":20}`)
	last := 0.0
	for _, src := range []string{
		`device == 'd7' AND temprature > 10`,
		`device == 'd7' AND temperature > 30`,
		`device == 'd8' AND temperature > 10`,
		`device == 'd8'`,
		`device == 'd8' AND temperature > 30`,
	} {
		distance := distanceOf(condition.MustCompile(src), e)
		if distance <= last {
			t.Errorf("%s is at %v, want more than %v", src, distance, last)
		}
		last = distance
	}
}

func ExampleCondition_Explain() {
	e, _ := event.Parse([]byte(`{"Severity": 5, "site": "oslo"}`))
	for _, clause := range condition.MustCompile(`site == 'oslo' AND severity >= 4`).Explain(e).Clauses {
		fmt.Println(clause.Result, clause.Text, clause.Saw, clause.Hints)
	}
	// Output:
	// true site == 'oslo' [{site "oslo"}] []
	// false severity >= 4 [{severity missing}] [severity is missing, but the event has Severity; letter case counts]
}
