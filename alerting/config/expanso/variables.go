package expanso

import (
	"regexp"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
)

const variable = `[0-9A-Za-z_.]+(?::(?:\$\{[^}]+\}|[^}])*)?`

// reference matches ${NAME}, ${NAME:default}, either of those escaped as ${{...}},
// and any other ${. Each may follow a dollar sign, which is plain text to Bento.
var reference = regexp.MustCompile(`(\$?)\$\{(?:(` + variable + `)\}|\{(` + variable + `)\}\}|(!))?`)

// withNativeVariables respells the variables in a file's values, and escapes what
// only the native format would take for one.
func (t *translator) withNativeVariables(file *document.Node) *document.Node {
	return file.Rewrite(func(text *document.Node) string {
		return reference.ReplaceAllStringFunc(text.Text, func(written string) string {
			parts := reference.FindStringSubmatch(written)
			dollar, named, escaped, bang := parts[1], parts[2], parts[3], parts[4]
			switch {
			case escaped != "":
				return dollar + "$${" + escaped + "}"
			case bang != "" && dollar == "":
				return written
			case named == "":
				return dollar + "$${" + bang
			case dollar != "":
				t.report(text.Errorf("a dollar sign just before a variable is not supported; put it in the variable"))
			case strings.Contains(named, "${"):
				t.report(text.Errorf("a default that holds ${...} is not supported"))
			}
			return "${" + strings.Replace(named, ":", ":-", 1) + "}"
		})
	})
}

// isInterpolated reports whether a setting holds ${! ...}, or its escape ${{! ...}}.
func isInterpolated(setting *document.Node) bool {
	return strings.Contains(setting.Value(), "${!") || strings.Contains(setting.Value(), "${{!")
}
