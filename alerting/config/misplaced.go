package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/template"
)

// What follows finds templates that would give no value where they are written.

// embedded matches a value of a template, in either syntax. $${! is an escape.
var embedded = regexp.MustCompile(`\{\{.+\}\}|__stream__:\S+|(^|[^$])\$\{!.+\}`)

// checkNoTemplate looks at a sink's settings as they were written, since a variable may hold anything.
func (b *builder) checkNoTemplate(n *document.Node, mayBeSecret bool) {
	for _, child := range n.Children {
		b.checkNoTemplate(child, n.Key != "headers" && (child.Key == "auth" || mayBeSecret || redact.IsSecretName(child.Key)))
	}
	written := asWritten(n)
	if found := embedded.FindString(written); found != "" && (!mayBeSecret || found == written) {
		b.report(n.Errorf("a sink's settings are not templates, so this would be used as it stands; " +
			"a value from the event belongs in the url, args or headers of the action, under send"))
	}
}

// barePath takes any marker of a template off a setting that is a path.
func (b *builder) barePath(n *document.Node) *document.Node {
	if !embedded.MatchString(n.Value()) {
		return n
	}
	path, err := template.ParsePath(n.Text)
	if b.report(n.Locate(err)); err != nil {
		return nil
	}
	return document.NewText(n.Place, n.Key, path.String())
}

const alertMember = "@alert"

var inAlert = regexp.MustCompile(`^` + alertMember + `(?:$|\[|\.([^.\[]+))`)

func alertMembers() []string {
	return []string{"status", "key", "count", "held_back", "first_at", "last_at", "samples", "resolved_by"}
}

// checkAlertIn checks what an action's templates read of @alert, which only some rules have.
func (b *builder) checkAlertIn(n *document.Node, hasAlert bool) {
	for _, child := range n.Children {
		b.checkAlertIn(child, hasAlert)
	}
	if !strings.Contains(n.Text, alertMember) {
		return
	}
	paths, expressions := template.Values(n.Text)
	for _, path := range paths {
		b.checkAlertPaths(n, []string{path}, !hasAlert)
	}
	for _, src := range expressions {
		if program, err := b.expressions.get(src); err == nil {
			read := pathsIn(program.Tree())
			b.checkAlertPaths(n, read, !hasAlert && needsAlert(program, read))
		}
	}
}

// needsAlert is false of an expression with a fallback, which rules of both kinds may share.
func needsAlert(program *dsl.Program, paths []string) bool {
	if len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return !inAlert.MatchString(path) }) {
		return false
	}
	v, err := program.Eval(new(event.Event))
	return err == nil && v.IsNull()
}

func (b *builder) checkAlertPaths(n *document.Node, paths []string, isAbsent bool) {
	for _, path := range paths {
		switch found := inAlert.FindStringSubmatch(path); {
		case found == nil:
		case isAbsent:
			b.report(n.Errorf(`only a rule with throttle, digest or resolve has @alert; for a member of the event itself, write __stream__:["@alert"]`))
		case found[1] != "" && !slices.Contains(alertMembers(), found[1]):
			hint := check.Suggest(found[1], slices.Values(alertMembers()))
			if hint == "" {
				hint = "; use one of " + strings.Join(alertMembers(), ", ")
			}
			b.report(b.inTemplate(n, fmt.Errorf("@alert has no %q%s", found[1], hint)))
		}
	}
}

func pathsIn(n *expr.Node) (paths []string) {
	if n.Path != nil {
		paths = append(paths, n.Path.String())
	}
	for _, arg := range n.Args {
		paths = append(paths, pathsIn(arg)...)
	}
	return paths
}
