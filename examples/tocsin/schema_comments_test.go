package main

import (
	"go/ast"
	"go/doc"
	"go/doc/comment"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/document"
)

// comments finds the doc comments of this module's types.
type comments struct {
	t        *testing.T
	packages map[string]*doc.Package
}

func (c comments) load(importPath string) *doc.Package {
	dir, ours := strings.CutPrefix(importPath, "github.com/tocsin/tocsin/")
	if !ours {
		return &doc.Package{}
	}
	if c.packages[dir] != nil {
		return c.packages[dir]
	}
	names, _ := filepath.Glob(filepath.Join(repository, dir, "*.go"))
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range names {
		file, err := parser.ParseFile(positions, name, nil, parser.ParseComments)
		if err != nil {
			c.t.Fatal(err)
		}
		files = append(files, file)
	}
	pkg, err := doc.NewFromFiles(positions, files, importPath, doc.AllDecls)
	if err != nil {
		c.t.Fatal(err)
	}
	c.packages[dir] = pkg
	return pkg
}

// describe returns the comment of a field or a type, and for a driver's Config its package's first sentence.
func (c comments) describe(t reflect.Type, field string) string {
	pkg := c.load(t.PkgPath())
	if field == "" && t.Name() == "Config" {
		return strings.TrimPrefix(pkg.Synopsis(pkg.Doc), "Package ")
	}
	for _, declared := range pkg.Types {
		fields, isStruct := declared.Decl.Specs[0].(*ast.TypeSpec).Type.(*ast.StructType)
		if declared.Name != t.Name() || !isStruct {
			continue
		}
		text, printer := declared.Doc, comment.Printer{TextWidth: -1}
		if field != "" {
			text = commentOf(fields, field)
		}
		return inKeys(t, strings.TrimSpace(string(printer.Text(pkg.Parser().Parse(text)))))
	}
	return ""
}

// goName takes in what joins a name to another word, so that no key is found in Fiware-Service.
var goName = regexp.MustCompile(`["\w.-]*[A-Z][\w-]*`)

// commentOf also finds a comment that several fields share, above the first of them.
func commentOf(in *ast.StructType, name string) string {
	var shared string
	for _, field := range in.Fields.List {
		own := field.Doc.Text() + field.Comment.Text()
		for _, ident := range field.Names {
			switch {
			case ident.Name != name:
			case own == "" && regexp.MustCompile(`\b`+name+`\b`).MatchString(shared):
				return shared
			default:
				return own
			}
		}
		if field.Doc != nil {
			shared = own
		}
	}
	return ""
}

// inKeys spells the fields of t as a file does.
func inKeys(t reflect.Type, text string) string {
	keys := map[string]string{}
	for key, index := range document.Fields(t) {
		keys[t.FieldByIndex(index).Name] = "`" + key + "`"
	}
	return goName.ReplaceAllStringFunc(text, func(name string) string {
		isAcronym := name == strings.ToUpper(name) && !strings.HasPrefix(text, name) // "a URL" is not the key url
		if key, ok := keys[name]; ok && !isAcronym {
			return key
		}
		return name
	})
}
