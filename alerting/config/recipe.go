package config

import (
	"path/filepath"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
)

// A recipe makes a job again, whatever has become of its files. It holds their
// text, which takes a fifteenth of the memory that their trees do.
type recipe struct {
	opts    Options
	texts   map[string][]byte   // by path
	matches map[string][]string // by pattern
}

func newRecipe(opts Options) *recipe {
	return &recipe{opts: opts, texts: map[string][]byte{}, matches: map[string][]string{}}
}

// readFile parses a file as it was when the job's recipe first needed it.
func (b *builder) readFile(path string) (*document.Node, error) {
	b.job.files.add(path)
	text, known := b.job.recipe.texts[path]
	if !known {
		var err error
		if text, err = document.ReadBytes(path); err != nil {
			return nil, err
		}
		b.job.recipe.texts[path] = text
	}
	for _, f := range b.Formats {
		if f.Extension != "" && strings.EqualFold(filepath.Ext(path), f.Extension) {
			return f.Parse(path, text)
		}
	}
	return document.Parse(path, text)
}

// glob returns the files that matched when the job's recipe first asked.
func (b *builder) glob(pattern string) (paths []string, err error) {
	paths, known := b.job.recipe.matches[pattern]
	if !known {
		if paths, err = b.job.files.glob(pattern); err == nil {
			b.job.recipe.matches[pattern] = paths
		}
	}
	return paths, err
}
