package fiware

import (
	"crypto/md5" //nolint:gosec // Cepheus names a statement so; nothing relies on it
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/redact"
)

// A configuration is shown as Cepheus shows it, with null for text that is not set.
// Only the keys named here are, so a secret under a misspelled one stays hidden.
type (
	shownConfiguration struct {
		Host        *string       `json:"host"`
		Service     *string       `json:"service"`
		ServicePath *string       `json:"servicePath"`
		In          []shownEntity `json:"in"`
		Out         []shownEntity `json:"out"`
		Statements  []string      `json:"statements"`
	}

	shownEntity struct {
		ID         *string         `json:"id"`
		Type       *string         `json:"type"`
		IsPattern  bool            `json:"isPattern"`
		Attributes []shownValue    `json:"attributes"`
		Providers  []shownEndpoint `json:"providers,omitzero"`
		Brokers    []shownEndpoint `json:"brokers,omitzero"`
	}

	shownValue struct {
		Name     *string      `json:"name"`
		Type     *string      `json:"type"`
		JSONPath *string      `json:"jsonpath"`
		Metadata []shownValue `json:"metadata,omitzero"`
	}

	shownEndpoint struct {
		URL         *string `json:"url"`
		ServiceName *string `json:"serviceName"`
		ServicePath *string `json:"servicePath"`
		AuthToken   *string `json:"authToken"`
		Version     *string `json:"version,omitempty"`
		Context     *string `json:"context,omitempty"`
	}

	shownStatement struct {
		Name string `json:"name"`
		Text string `json:"text"`
	}
)

func showConfiguration(doc *document.Node) httpserve.Reply {
	return jsonReply(http.StatusOK, shownConfiguration{
		Host: urlOf(doc.Get("host")), Service: textOf(doc.Get("service")), ServicePath: textOf(doc.Get("servicePath")),
		In: each(doc.Get("in"), func(n *document.Node) shownEntity {
			e := showEntity(n)
			e.Providers = each(n.Get("providers"), showEndpoint)
			return e
		}),
		Out: each(doc.Get("out"), func(n *document.Node) shownEntity {
			e := showEntity(n)
			e.Brokers = each(n.Get("brokers"), showEndpoint)
			return e
		}),
		Statements: each(doc.Get("statements"), (*document.Node).Value),
	})
}

func showEntity(n *document.Node) shownEntity {
	e := shownEntity{ID: textOf(n.Get("id")), Type: textOf(n.Get("type"))}
	_ = document.Decode(n.Get("isPattern"), &e.IsPattern) // it has been checked
	e.Attributes = each(n.Get("attributes"), func(n *document.Node) shownValue {
		a := showValue(n)
		a.Metadata = each(n.Get("metadata"), showValue)
		return a
	})
	return e
}

func showValue(n *document.Node) shownValue {
	return shownValue{Name: textOf(n.Get("name")), Type: textOf(n.Get("type")), JSONPath: textOf(n.Get("jsonpath"))}
}

func showEndpoint(n *document.Node) shownEndpoint {
	if n.Kind == document.String {
		return shownEndpoint{URL: urlOf(n)}
	}
	e := shownEndpoint{
		URL: urlOf(n.Get("url")), ServiceName: textOf(n.Get("serviceName")), ServicePath: textOf(n.Get("servicePath")),
		Version: textOf(n.Get("version")), Context: urlOf(n.Get("context")),
	}
	if n.Get("authToken").Value() != "" {
		e.AuthToken = new(redact.Hidden)
	}
	return e
}

func showStatements(doc *document.Node) httpserve.Reply {
	seen := map[string]bool{}
	all := each(doc.Get("statements"), func(n *document.Node) shownStatement {
		sum := md5.Sum([]byte(n.Text)) //nolint:gosec // see the import
		return shownStatement{strings.TrimLeft(hex.EncodeToString(sum[:]), "0"), n.Text}
	})
	return jsonReply(http.StatusOK, slices.DeleteFunc(all, func(s shownStatement) (repeats bool) {
		repeats, seen[s.Text] = seen[s.Text], true
		return repeats
	}))
}

// each never returns nil.
func each[T any](list *document.Node, show func(*document.Node) T) []T {
	shown := []T{}
	for _, item := range list.All() {
		shown = append(shown, show(item))
	}
	return shown
}

func textOf(n *document.Node) *string {
	if n == nil {
		return nil
	}
	return &n.Text
}

func urlOf(n *document.Node) *string {
	if n.Value() == "" {
		return nil
	}
	return new(redact.URL(n.Text))
}

// checkNotRedacted keeps what was shown from being posted back, which would replace its secrets.
func checkNotRedacted(n *document.Node) error {
	var errs []error
	if strings.Contains(n.Text, redact.Hidden) && (n.Key == "authToken" || strings.HasPrefix(n.Text, "http")) {
		errs = append(errs, n.Errorf("holds %s, which stands for a secret that is never shown; write the secret again", redact.Hidden))
	}
	for _, child := range n.Children {
		errs = append(errs, checkNotRedacted(child))
	}
	return errors.Join(errs...)
}
