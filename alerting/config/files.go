package config

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tocsin/tocsin/internal/document"
)

// A fileSet is the files that a job was read from, each as it was just before.
//
// It goes by path and follows links, so a file that is renamed over one, or a link
// that is swapped as Kubernetes does, shows like any other change.
type fileSet struct {
	// infos has nil for a file that could not be found.
	infos   map[string]os.FileInfo
	matches map[string][]string // by pattern
}

func newFileSet() fileSet { return fileSet{map[string]os.FileInfo{}, map[string][]string{}} }

func (s fileSet) add(path string) {
	if _, known := s.infos[path]; !known {
		s.infos[path], _ = os.Stat(path) // whoever reads it reports the error
	}
}

func (s fileSet) glob(pattern string) ([]string, error) {
	paths, err := filepath.Glob(pattern)
	s.matches[pattern] = paths
	for _, path := range paths {
		s.add(path)
	}
	return paths, err
}

// copyTo adds a file that a driver reads, and writes what it holds to w.
func (s fileSet) copyTo(w io.Writer, path string) {
	if s.add(path); !isRegular(s.infos[path]) { // reading a pipe would empty it
		return
	}
	if f, err := os.Open(path); err == nil {
		defer f.Close()
		_, _ = io.CopyN(w, f, document.MaxSize) // the driver reports what cannot be read
	}
}

// now returns the same files as they are at present.
func (s fileSet) now() fileSet {
	present := newFileSet()
	for path := range s.infos {
		present.add(path)
	}
	for pattern := range s.matches {
		_, _ = present.glob(pattern) // a bad pattern matches nothing
	}
	return present
}

func (s fileSet) equal(other fileSet) bool {
	return maps.EqualFunc(s.infos, other.infos, unchanged) && maps.EqualFunc(s.matches, other.matches, slices.Equal)
}

func unchanged(a, b os.FileInfo) bool {
	if !isRegular(a) || !isRegular(b) {
		return isRegular(a) == isRegular(b)
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode() && sameInode(a, b)
}

func isRegular(info os.FileInfo) bool { return info != nil && info.Mode().IsRegular() }

// beingWritten returns a file that some process is known to have open for writing, if any.
func (s fileSet) beingWritten() (path string) {
	for path, info := range s.infos {
		if isRegular(info) && hasWriter(path) {
			return path
		}
	}
	return ""
}
