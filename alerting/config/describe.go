package config

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/redact"
)

// An Endpoint is a source, or a sink and one of the hosts that it sends to.
type Endpoint struct {
	Name string
	// Description is for people, and holds no secret.
	Description string
}

// A Feed is a source that a job reads.
type Feed struct {
	Endpoint
	// Stream is the one that it reads at its server, and File the one on disk. Either may be empty.
	Stream, File string
	// Into names the streams that its events enter.
	Into []string
}

// Log tells what the job reads, runs and sends to, in a few lines however large it is.
func (j *Job) Log(log *slog.Logger) {
	logFew(log, "sources", j.Reads, func(from Feed) { log.Info("reading", "source", from.Name, "from", from.Description) })
	logFew(log, "statements", j.Statements, func(s Statement) {
		if s.Name == "" {
			log.Info("running a statement", "at", s.Position, "text", s.Text)
		} else {
			log.Info("running a statement", "name", s.Name, "at", s.Position, "text", s.Text)
		}
	})
	logFew(log, "destinations", j.Sends, func(to Endpoint) { log.Info("sending", "sink", to.Name, "to", to.Description) })
}

// logFew logs the first items, or all of them for debugging.
func logFew[T any](log *slog.Logger, what string, items []T, logOne func(T)) {
	for i, item := range items {
		if i == mostListed && !log.Enabled(context.Background(), slog.LevelDebug) {
			log.Info("and more, which the debug level lists", what, len(items)-i)
			return
		}
		logOne(item)
	}
}

// logSince logs the warnings and endpoints that an earlier job did not have.
func (j *Job) logSince(earlier *Job, log *slog.Logger) {
	if j.Served != nil { // its service does
		return
	}
	for _, warning := range without(j.Warnings, earlier.Warnings, strings.Clone) {
		log.Warn(warning)
	}
	(&Job{Reads: without(j.Reads, earlier.Reads, Feed.key), Sends: without(j.Sends, earlier.Sends, Endpoint.key)}).Log(log)
}

func (e Endpoint) key() Endpoint { return e }

func without[T any, K comparable](items, unwanted []T, key func(T) K) []T {
	isUnwanted := make(map[K]bool, len(unwanted))
	for _, item := range unwanted {
		isUnwanted[key(item)] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return isUnwanted[key(item)] })
}

// describe shows a driver's kind and the settings that say where it points.
// It knows them by name: any other may be a secret.
func describe(settings *document.Node) string {
	words := []string{settings.Key}
	for _, n := range []*document.Node{settings.Get("address"), settings.Get("sentinel").Get("master")} {
		if n.Value() != "" {
			words = append(words, n.Text)
		}
	}
	if path := asWritten(settings.Get("path")); path != "" { // a listener's may hold a token
		if settings.Key != "file" && settings.Key != embeddedStore && strings.HasPrefix(path, "/") {
			path = strings.TrimPrefix(redact.URL("x://x"+path), "x://x")
		}
		words = append(words, path)
	}
	if url := settings.Get("url").Value(); url != "" {
		words = append(words, redact.Origin(url))
	}
	for _, key := range []string{"stream", "group", "topic", "subscription"} {
		if value := settings.Get(key).Value(); value != "" {
			words = append(words, key, value)
		}
	}
	for _, table := range settings.Get("tables").All() {
		words = append(words, table.Value())
	}
	return strings.Join(words, " ")
}

// describeRoutes pairs the engine's routes with the actions of rules, which are
// in the same order.
func (b *builder) describeRoutes(routes []alerting.Route, rules []*document.Node) {
	const mostNamed = 5
	var actions []*document.Node
	for _, rule := range rules {
		actions = append(actions, rule.Get("send").All()...)
	}
	seen, guarded := map[Endpoint]bool{}, map[document.Place]bool{}
	for i, route := range routes {
		to, url := Endpoint{route.To, b.sinkEntries[route.To].description}, actions[i].Get("url")
		if route.EventChoosesHost {
			to.Description = "a host that the event chooses"
			if !guarded[url.Place] && len(guarded) < mostNamed {
				b.warn(url.Errorf("the event chooses the host, so a loopback or private address " +
					"makes a dead letter unless --allow-host, or the sink's allow_hosts, lists it").Error())
			}
			guarded[url.Place] = true
		} else if url.Value() != "" {
			to.Description = redact.Origin(url.Text)
		}
		if !seen[to] {
			seen[to], b.job.Sends = true, append(b.job.Sends, to)
		}
	}
	if len(guarded) > mostNamed {
		b.warn(fmt.Sprintf("the event chooses the host in %d more actions, to which --allow-host applies too", len(guarded)-mostNamed))
	}
}

func (b *builder) warn(text string) { b.job.Warnings = append(b.job.Warnings, text) }
