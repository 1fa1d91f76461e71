package health

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/redact"
)

const (
	maxProblems = 100
	maxText     = 300
)

// A Report is the body of an answer.
type Report struct {
	Ready bool `json:"ready"`
	// Problems has at most 100, first those that fail readiness. More counts the rest.
	Problems []Problem `json:"problems"`
	More     int       `json:"more,omitempty"`
}

// A Problem is an [alerting.Problem] as anybody may see it, or one whose Part is "host".
type Problem struct {
	Tenant string `json:"tenant,omitempty"`
	Part   string `json:"part"`
	Name   string `json:"name,omitempty"`
	Cause  string `json:"cause"`
	// Unready says that it fails readiness.
	Unready bool `json:"unready"`
}

func newReport(all []Problem) Report {
	slices.SortStableFunc(all, func(a, b Problem) int { return cmp.Compare(a.Tenant, b.Tenant) })
	r := Report{Ready: true, Problems: []Problem{}, More: max(0, len(all)-maxProblems)}
	for _, unready := range []bool{true, false} {
		for _, p := range all {
			if p.Unready == unready && len(r.Problems) < maxProblems {
				p.Tenant, p.Name, p.Cause = public(p.Tenant), public(p.Name), public(p.Cause)
				r.Ready, r.Problems = r.Ready && !unready, append(r.Problems, p)
			}
		}
	}
	return r
}

var anyURL = regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*://[^\s"]+`)

// public makes one short line of text. Our drivers keep secrets out of their errors,
// but a host's may pass on those of net/http, which quote the URL.
func public(text string) string {
	var none redact.Secrets
	return none.Excerpt(anyURL.ReplaceAllStringFunc(text, redact.Origin), false, maxText)
}

// String returns a line such as "warning: destination crm: connection refused".
func (p Problem) String() string {
	weight, subject := "warning", strings.TrimSpace(p.Part+" "+p.Name)
	if p.Unready {
		weight = "error"
	}
	if p.Tenant != "" {
		subject = "tenant " + p.Tenant + ": " + subject
	}
	return fmt.Sprintf("%s: %s: %s", weight, subject, p.Cause)
}
