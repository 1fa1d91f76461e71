package ruletest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/stage"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// A Suite is tests that have been checked, and the rules that they are for.
type Suite struct {
	Tests []*Test
	// Files are those of the job that a test file names, and Warnings that job's.
	Files, Warnings []string
}

// A Test is a [Case] that is ready to run.
type Test struct {
	c        Case
	subject  *subject
	timeline timeline
	// node is where a file has it, or nil.
	node *document.Node
}

// Name returns the case's name.
func (t *Test) Name() string { return t.c.Name }

// New checks cases against cfg, which needs no Store, and reports every mistake at once.
func New(cfg alerting.Config, cases ...Case) (*Suite, error) {
	s, err := configSubject(cfg)
	if err != nil {
		return nil, err
	}
	return s.suite(cases)
}

// NewForJob is [New] for a job that a registry has loaded.
func NewForJob(job *config.Job, cases ...Case) (*Suite, error) {
	s, err := jobSubject(job)
	if err != nil {
		return nil, err
	}
	return s.suite(cases)
}

// A subject is what is under test. With a nil one, cases are checked as far as they can be.
type subject struct {
	engine      *alerting.Engine
	newEntrance func(from string) (stage.Entrance, error)
	routes      []alerting.Route
	// rules, sinks and streams hold the names that an expectation can use.
	rules, sinks, streams map[string]bool
}

func configSubject(cfg alerting.Config) (*subject, error) {
	return newSubject(cfg, func(from string) (stage.Entrance, error) { return stage.ConfigEntrance(cfg, from) })
}

func jobSubject(job *config.Job) (*subject, error) {
	return newSubject(job.Config, func(from string) (stage.Entrance, error) { return stage.JobEntrance(job, from) })
}

func newSubject(cfg alerting.Config, newEntrance func(string) (stage.Entrance, error)) (*subject, error) {
	engine, err := stage.Engine(cfg)
	if err != nil {
		return nil, err
	}
	s := &subject{
		engine: engine, newEntrance: newEntrance, routes: engine.Routes(),
		rules: map[string]bool{}, sinks: map[string]bool{}, streams: map[string]bool{alerting.StatementsRule: true},
	}
	for _, route := range s.routes {
		s.rules[route.Rule] = true
	}
	for name := range cfg.Sinks {
		s.sinks[name] = true
	}
	for _, stream := range cfg.Streams {
		s.streams[stream.Name] = true
	}
	return s, nil
}

func (s *subject) entrance(from string) (stage.Entrance, error) {
	if s == nil {
		return stage.Entrance{}, nil
	}
	return s.newEntrance(from)
}

func (s *subject) suite(cases []Case) (*Suite, error) {
	if len(cases) == 0 {
		return nil, check.Fieldf("tests", "must list at least one test")
	}
	var errs []error
	suite, named := &Suite{}, map[string]bool{}
	for i, c := range cases {
		place := fmt.Sprintf("tests[%d]", i)
		if named[c.Name] && c.Name != "" {
			errs = append(errs, check.Fieldf(place+".name", "another test has this name"))
		}
		t := &Test{c: c, subject: s, timeline: timeline{start: c.start()}}
		named[c.Name], suite.Tests, errs = true, append(suite.Tests, t), append(errs, check.Under(place, t.prepare()))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return suite, nil
}

func (t *Test) prepare() error {
	c := &t.c
	errs := []error{check.Struct(*c)}
	for i, e := range c.Events {
		errs = append(errs, check.Under(fmt.Sprintf("events[%d]", i), t.timeline.add(e, t.subject)))
	}
	for i, x := range c.Expect {
		errs = append(errs, check.Under(fmt.Sprintf("expect[%d]", i), errors.Join(checkExpectation(x), t.subject.checkNames(x))))
	}
	switch {
	case len(c.Expect) == 0 && !c.ExpectNothing:
		errs = append(errs, check.Fieldf("expect", `is required; if nothing should be sent, say "expect: nothing"`))
	case len(c.Expect) > 0 && c.ExpectNothing:
		errs = append(errs, check.Fieldf("expect", "cannot be set together with ExpectNothing"))
	case c.ExpectNothing && c.AllowUnexpected:
		errs = append(errs, check.Fieldf("allow_unexpected", "would leave nothing to test, as nothing is expected"))
	}
	if c.Wait > maxSpan {
		errs = append(errs, check.Under("wait", errTooLong))
	} else if len(c.Events) == 0 && t.end() == 0 {
		errs = append(errs, check.Fieldf("events", "is required, unless the test waits for a timer"))
	}
	return errors.Join(errs...)
}

func checkExpectation(x Expectation) error {
	var errs []error
	if x.Withheld != "" && x.Dead {
		errs = append(errs, check.Fieldf("dead", "cannot be set together with withheld"))
	}
	if x.Error != "" && !x.Dead {
		errs = append(errs, check.Fieldf("error", `needs "dead: true"`))
	}
	if x.BodyHas != "" && !json.Valid([]byte(x.BodyHas)) {
		errs = append(errs, check.Fieldf("body_has", "must be a mapping, a list or JSON; body_contains is for text"))
	}
	if x.Withheld == "" && !x.Dead {
		return errors.Join(errs...)
	}
	given := map[string]bool{
		"to": x.To != "" && !x.Dead, "method": x.Method != "", "url": x.URL != "", "recipient": x.Recipient != "",
		"headers": x.Headers != nil, "args": x.Args != nil,
		"body": x.Body != "" || x.EmptyBody, "body_has": x.BodyHas != "", "body_contains": x.BodyContains != nil,
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] {
			errs = append(errs, check.Fieldf(key, "describes a notification, and a %s has none", x.kind()))
		}
	}
	return errors.Join(errs...)
}

func (s *subject) checkNames(x Expectation) error {
	if s == nil {
		return nil
	}
	if x.Dead && s.streams[x.Rule] { // a step's or a statement's dead letter goes by that name
		x.Rule = ""
	}
	return errors.Join(checkName("rule", "rule", x.Rule, s.rules), checkName("to", "sink", x.To, s.sinks))
}

func checkName(field, kind, name string, known map[string]bool) error {
	if name == "" || known[name] {
		return nil
	}
	return check.Fieldf(field, "no %s in use is named %q%s", kind, name, check.Suggest(name, maps.Keys(known)))
}

// focusOn keeps an explanation to the rules that could meet x.
func (s *subject) focusOn(x *Expectation) []alerting.ExplainOption {
	var rules []string
	for _, route := range s.routes {
		if route.Rule == x.Rule || x.Rule == "" && route.To == x.To {
			rules = append(rules, route.Rule)
		}
	}
	if rules == nil || len(rules) > mostListed {
		return nil
	}
	return []alerting.ExplainOption{alerting.OnlyRules(rules...)}
}
