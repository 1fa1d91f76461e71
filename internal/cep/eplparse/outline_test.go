package eplparse_test

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
)

// outline writes a tree on one line, without positions or empty fields.
func outline(node any) string {
	switch n := node.(type) {
	case ast.Ident:
		return n.Name
	case *ast.Literal:
		return [...]string{
			ast.Null: "null", ast.Bool: fmt.Sprint(n.Bool), ast.Int: fmt.Sprint(n.Int), ast.Long: fmt.Sprint(n.Int, "L"),
			ast.Float: fmt.Sprint(n.Float, "f"), ast.Double: fmt.Sprint(n.Float, "d"), ast.String: fmt.Sprintf("%q", n.Text),
		}[n.Kind]
	case *ast.Ref:
		var path strings.Builder
		for _, step := range n.Path {
			if step.IsIndex {
				fmt.Fprintf(&path, "[%d]", step.Index)
			} else {
				path.WriteString("." + step.Name)
			}
		}
		return path.String()[1:]
	case *ast.Binary:
		return fmt.Sprintf("(%s %s %s)", outline(n.X), n.Op, outline(n.Y))
	case *ast.Unary:
		return fmt.Sprintf("(%s %s)", n.Op, outline(n.X))
	}
	var parts []string
	switch v := reflect.Indirect(reflect.ValueOf(node)); v.Kind() {
	case reflect.Slice:
		for _, item := range v.Seq2() {
			parts = append(parts, outline(item.Interface()))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			if head, ok := reflect.TypeAssert[ast.Head](value); !value.IsZero() && field.Name != "Pos" && field.Name != "Text" && (!ok || head.Name != "") {
				parts = append(parts, field.Name+":"+outline(value.Interface()))
			}
		}
		return v.Type().Name() + "{" + strings.Join(parts, " ") + "}"
	default:
		return fmt.Sprint(node)
	}
}
