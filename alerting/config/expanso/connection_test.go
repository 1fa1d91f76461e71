package expanso_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/document/documenttest"
)

func TestConvertPrintsNoPasswordFromAVariable(t *testing.T) {
	environ := []string{"URL=redis://admin7:hunter%402@r:1/2", "LOGIN=admin7:hunter2", "ENCODED=hunter%402"}
	for url, want := range map[string]string{
		"${URL}":                 "URL_PASSWORD",
		"redis://${LOGIN}@r":     "LOGIN_PASSWORD",
		"redis://:${ENCODED}@r":  "ENCODED_PASSWORD",
		"redis://:x${ENCODED}@r": "ENCODED_PASSWORD",
	} {
		opts := files(t, "input: {redis_streams: {streams: [a], consumer_group: g, url: '"+url+"'}}\n"+output)
		opts.Environ = environ
		load(t, opts) // the original needs no new variable

		var native strings.Builder
		if err := registry().Convert(&native, opts); err != nil {
			t.Fatal(err)
		}
		got := native.String()
		if strings.Contains(got, "hunter") || strings.Contains(got, "admin7") ||
			!strings.Contains(got, "# Set "+want+" ") || !strings.Contains(got, "password: ${"+want+"}") {
			t.Errorf("%s became:\n%s", url, got)
		}
		opts.Files, opts.Environ = documenttest.Files(t, got), slices.Concat(environ, []string{want + "=p", "URL_USERNAME=u", "LOGIN_USERNAME=u"})
		load(t, opts)
	}
}
