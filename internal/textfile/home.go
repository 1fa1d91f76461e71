package textfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ExpandHome puts the home directory in place of a leading ~, as a shell would. With an error it returns path itself.
func ExpandHome(path string) (string, error) {
	first, rest, isDirectory := strings.Cut(filepath.ToSlash(path), "/")
	switch {
	case first == "~":
		home, err := os.UserHomeDir()
		if err != nil {
			return path, fmt.Errorf(`starts with "~", but %w; write the path in full`, err)
		}
		return filepath.Join(home, rest), nil
	case isDirectory && strings.HasPrefix(first, "~"):
		return path, errors.New(`only "~/" stands for a home directory; write the path in full, or start it with "./"`)
	default:
		return path, nil
	}
}
