package document

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const (
	noBreakSpace  = "\u00a0"
	noBreakAdvice = "a no-break space (U+00A0) is not a space to YAML; type a plain one"
	colonAdvice   = "put a space after the colon, or quotes around the whole if it is one text"
	tagAdvice     = `YAML reads a leading "!" as a tag; put the value in quotes`
	commentAdvice = `a comment starts with "#"`
	quoteAdvice   = `typographic quotes are not quotes here; type straight ones ("), around these if they belong to the text`
)

var (
	typographicallyQuoted = regexp.MustCompile(`(?s)^[“”„‘’].*[“”‘’"']$`)
	// typographicStart finds such a quote where a key, a value or an item starts.
	typographicStart = regexp.MustCompile(`(^\s*|[-:,] +|[\[{] *)[“„‘]`)
	// unquotedStart finds a value whose start YAML takes for its own: a template, a negation, or "[ALERT] text".
	unquotedStart = regexp.MustCompile(`^[^"'#]*?[:-] +(\[?\{\{|!|\[[^][{"']*\] +[^\s,}\]#])`)
)

// hasTypographicQuotes reports whether a word processor has replaced the quotes around text.
func hasTypographicQuotes(text string) bool {
	return text != "" && text[0] >= utf8.RuneSelf && typographicallyQuoted.MatchString(text)
}

// keyMistake returns advice on a key without quotes that cannot be what was meant.
func keyMistake(key string) string {
	switch {
	case isForeignComment(key): // between braces, one becomes part of the next key
		return commentAdvice
	case hasTypographicQuotes(key):
		return quoteAdvice
	case strings.Contains(key, "\ufeff"), strings.Contains(key, "\u200b"):
		return "this key holds an invisible character (U+FEFF or U+200B); type it again"
	default:
		return ""
	}
}

// isRunOn reports whether a key between braces has swallowed its value, as in {id:2}.
func isRunOn(key, value *yaml.Node) bool {
	return key.Style == 0 && strings.Contains(key.Value, ":") && value.Kind == yaml.ScalarNode && value.Style == 0 && value.Value == ""
}

func isForeignComment(text string) bool {
	return strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*")
}

func (r *yamlReader) syntaxError(err error) error {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return r.at(0, 0).Errorf("this is not YAML: %w", err)
	}
	at := r.at(syntax.Mark.Line, syntax.Mark.Column)
	if strings.HasPrefix(syntax.Message, "unknown anchor") {
		// The name is left out: it may be a password that starts with a star.
		return at.Errorf(`this alias has no anchor above it; put text that starts with "*" in quotes`)
	}
	// The parser often notices a mistake only on the next line, and one in a heading later still.
	number := 0
	for line := range bytes.Lines(r.text) {
		if number++; number == 1 || number == syntax.Mark.Line-1 || number == syntax.Mark.Line {
			if column, advice := pastingMistake(string(line), syntax.Message); advice != "" {
				return r.at(number, column).Errorf("%s", advice)
			}
		}
		if number == syntax.Mark.Line {
			if column, advice := quotingMistake(line); advice != "" && column <= syntax.Mark.Column {
				return r.at(number, column).Errorf("%s", advice)
			}
		}
	}
	cause := syntax.Message
	switch start := syntax.ContextMark.Line; {
	case strings.HasPrefix(cause, "mapping values are not allowed"):
		cause += `; check the indentation, and put text that holds ": " in quotes`
	case strings.HasSuffix(cause, "cannot start any token"):
		cause += "; put text that starts with it in quotes"
	case start > 0 && start != syntax.Mark.Line:
		cause += fmt.Sprintf(", %s that starts on line %d", syntax.ContextMsg, start)
	}
	if strings.EqualFold(filepath.Ext(r.origin), ".json") {
		return at.Errorf("this is not JSON: %s", cause)
	}
	return at.Errorf("this is not YAML: %s", cause)
}

// quotingMistake looks in the line of a syntax error for a value that needs quotes.
func quotingMistake(line []byte) (column int, advice string) {
	found := unquotedStart.FindSubmatchIndex(line)
	if found == nil {
		return 0, ""
	}
	column, first := utf8.RuneCount(line[:found[2]])+1, line[found[2]]
	if first == '!' {
		return column, tagAdvice
	}
	return column, fmt.Sprintf(`put a value that starts with "%c" in quotes`, first)
}

// pastingMistake looks in a line near a syntax error for what copying from a web
// page or an editor leaves behind, which the parser's own message does not name.
func pastingMistake(line, message string) (column int, advice string) {
	content := strings.TrimLeft(line, " \t")
	indent := line[:len(line)-len(content)]
	switch {
	case strings.Contains(indent, "\t") && (strings.Contains(message, "tab") || strings.Contains(message, "any token")):
		return strings.Index(indent, "\t") + 1, "YAML is indented with spaces, and this is a tab"
	case strings.HasPrefix(content, "```"):
		return len(indent) + 1, "this is a Markdown code fence; remove it"
	case isForeignComment(content):
		return len(indent) + 1, commentAdvice
	case strings.HasPrefix(content, "– "), strings.HasPrefix(content, "— "), strings.HasPrefix(content, "• "):
		return len(indent) + 1, `an item of a list starts with a plain "-"`
	case !strings.ContainsAny(content, `"'#`) && typographicStart.MatchString(content):
		return utf8.RuneCountInString(line[:strings.IndexAny(line, "“„‘")]) + 1, quoteAdvice
	case strings.HasPrefix(content, noBreakSpace), strings.Contains(content, ":"+noBreakSpace):
		before, _, _ := strings.Cut(line, noBreakSpace)
		return len([]rune(before)) + 1, noBreakAdvice
	default:
		return 0, ""
	}
}
