package main

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// limitsInCode names, for each row of docs/limits.md, where its numbers come from.
var limitsInCode = map[string]string{
	"Event size":    "event.MaxSize",
	"Event nesting": "event.MaxDepth",
	"Body, as sent and again after gzip is undone":           "internal/httpserve.defaultMaxBytes event.MaxSize",
	"Headers, with the request line":                         "internal/httpserve.maxHeaderBytes",
	"Events in a webhook request":                            "source/webhook.maxEvents",
	"Entities in an NGSI request":                            "internal/ngsi/protocol.maxElements internal/ngsi/protocol.maxFields",
	"NGSI XML":                                               "internal/ngsi/protocol.maxXMLDepth internal/ngsi/protocol.maxXMLElements",
	"Value that a jsonpath reads":                            "internal/ngsi/protocol.maxSelectedBytes",
	"Steps of a jsonpath":                                    "internal/ngsi/protocol.maxSteps",
	"Memory of one listener's requests":                      "internal/httpserve.maxHeld",
	"Connections to one listener":                            "internal/httpserve.maxConnections",
	"Request to the [admin API](admin.md)":                   "alerting/admin.maxBody alerting/admin.maxExplainBody",
	"File size":                                              "internal/document.MaxSize",
	"File nesting":                                           "internal/document.MaxDepth",
	"Entries in a file":                                      "internal/document.maxEntries",
	"Alias expansion":                                        "internal/document.expansionFactor internal/document.expansionFloor internal/document.expansionCeiling",
	"Rules, sources, sinks, streams, statements or silences": "alerting/config.maxInSection",
	"Chain of derived streams":                               "alerting.maxDerivations",
	"Condition, or expression in a template":                 "internal/dsl.MaxLength internal/dsl.MaxNesting internal/expr.MaxDepth",
	"Bloblang mapping":                                       "internal/dsl.MaxLength internal/dsl.MaxNesting internal/expr.MaxDepth",
	"EPL or Siddhi text":                                     "internal/cep/syntax.MaxLength internal/cep/syntax.maxDepth internal/cep/syntax.maxChain",
	"Streams in a join":                                      "internal/cep.maxJoined",
	"`match_recognize` pattern":                              "internal/cep/recognize.maxVariables internal/cep/recognize.maxPlaces",
	"Regular expression":                                     "internal/expr.maxPattern internal/expr.maxUnrolled",
	"Shape":                                                  "internal/cep/shape.MaxPoints",
	"Text or list that an expression computes":               "event.MaxSize",
	"What a template renders":                                "template.MaxSize",
	"Bloblang value or result":                               "event.MaxSize event.MaxDepth",
	"Bloblang work":                                          "template/bloblang.maxWork",
	"Recipients of an action":                                "alerting.maxRecipients",
	"Rows of one join":                                       "internal/cep.maxRows",
	"Rows passed between statements":                         "internal/cep.maxRoutedBytes",
	"Rows that go round a loop of statements":                "internal/cep.maxLooped",
	"Unsettled events of a source":                           "alerting.MemoryBytes",
	"Deliveries that those events wait for, as rendered":     "alerting.MemoryBytes",
	"Dedupe keys":                                            "alerting/store/internal/local.DefaultMaxKeys",
	"What rules hold to throttle, digest and resolve":        "alerting.StateBytes",
	"Statements' windows and patterns":                       "alerting.StateBytes",
	"Catching up with timers":                                "internal/cep.maxCatchUpRows internal/cep.maxCatchUpInstants",
	"Hosts that events choose":                               "alerting.maxHosts",
	"Silences added while running":                           "alerting/silence.Max",
	"Tenants with a configuration":                           "alerting/fiware.maxTenants",
	"Waiting deliveries":                                     "alerting.StoreBytes",
	"Dead letters":                                           "alerting.DeadBytes alerting.DeadFor",
	"Headers of an HTTP reply":                               "sink/http.maxReplyHeader",
	"Body of an HTTP reply":                                  "sink/http.maxReplyBody",
	"Reply to an NGSI subscription":                          "internal/ngsi/subscribe.maxReplyBytes",
	"SMPP packet":                                            "internal/smpp.maxPDU",
}

func TestLimitsPageAgreesWithTheCode(t *testing.T) {
	page, err := os.ReadFile("../../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	quantity := regexp.MustCompile(`(\d(?:,?\d)*)(?: ([KMG]iB|days))?`)
	units := map[string]int64{"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "days": 24}
	code, checked := definitions{}, 0
	for _, row := range regexp.MustCompile(`(?m)^\| (.+?) \| (.+?) \|`).FindAllStringSubmatch(string(page), -1) {
		var stated, actual []int64
		for _, q := range quantity.FindAllStringSubmatch(row[2], -1) {
			n, _ := strconv.ParseInt(strings.ReplaceAll(q[1], ",", ""), 10, 64)
			stated = append(stated, n*units[q[2]])
		}
		for name := range strings.FieldsSeq(limitsInCode[row[1]]) {
			dir, name, _ := strings.Cut(name, ".")
			n, _ := constant.Int64Val(code.value(t, dir, ast.NewIdent(name)))
			actual = append(actual, n)
		}
		if checked += min(len(actual), 1); !slices.Equal(stated, actual) {
			t.Errorf("%s: the page says %v, and the code %v", row[1], stated, actual)
		}
	}
	if checked != len(limitsInCode) {
		t.Errorf("the page has %d of the %d limits", checked, len(limitsInCode))
	}
}

// definitions holds, by directory and name, the constants and the defaults of fields.
// They are read from the source, since few are exported.
type definitions map[string]map[string]ast.Expr

func (d definitions) value(t *testing.T, dir string, x ast.Expr) constant.Value {
	switch x := x.(type) {
	case *ast.BasicLit:
		return constant.MakeFromLiteral(x.Value, x.Kind, 0)
	case *ast.Ident:
		if d[dir] == nil {
			d[dir] = definedIn(t, dir)
		}
		if defined := d[dir][x.Name]; defined != nil {
			return d.value(t, dir, defined)
		}
	case *ast.SelectorExpr:
		if x.Sel.Name == "Hour" {
			return constant.MakeInt64(1)
		}
		return d.value(t, x.X.(*ast.Ident).Name, x.Sel)
	case *ast.BinaryExpr:
		left, right := d.value(t, dir, x.X), d.value(t, dir, x.Y)
		if bits, _ := constant.Uint64Val(right); x.Op == token.SHL {
			return constant.Shift(left, x.Op, uint(bits))
		}
		return constant.BinaryOp(left, x.Op, right)
	}
	t.Fatalf("cannot work out %v in %s", x, dir)
	return nil
}

func definedIn(t *testing.T, dir string) map[string]ast.Expr {
	defined := map[string]ast.Expr{}
	paths, _ := filepath.Glob(filepath.Join("../..", dir, "*.go"))
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
				defined[spec.Names[0].Name] = spec.Values[0]
			} else if call, ok := node.(*ast.CallExpr); ok && len(call.Args) == 2 { // cmp.Or(c.Field, 1)
				function, _ := call.Fun.(*ast.SelectorExpr)
				if field, ok := call.Args[0].(*ast.SelectorExpr); ok && function != nil && function.Sel.Name == "Or" {
					defined[field.Sel.Name] = call.Args[1]
				}
			}
		}
	}
	return defined
}
