package producer

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// DumperConfig describes a [Dumper], with the keys of a STREAM_DUMPING section.
// The zero value records nothing.
type DumperConfig struct {
	// Connection is no part of the section, and may be empty if every action is off.
	Connection Connection `yaml:"-" validate:"-"`

	// Create, Read, Update and Delete each switch on the [Action] of the same name.
	Create bool `yaml:"CREATE,omitempty"`
	Read   bool `yaml:"READ,omitempty"`
	Update bool `yaml:"UPDATE,omitempty"`
	Delete bool `yaml:"DELETE,omitempty"`

	// StreamName is the stream's key. It is required if any action is on.
	StreamName string `yaml:"STREAM_NAME,omitempty"`
	// StreamLength caps the stream by removing its oldest entries. Zero is no cap.
	StreamLength int64 `yaml:"STREAM_LENGTH,omitempty" validate:"gte=0"`
	// ResultKey names the entry's field; dbservice_data by default.
	ResultKey string `yaml:"RESULT_KEY,omitempty"`
	// TimestampKey names the member that holds the time, in seconds; ts by default.
	TimestampKey string `yaml:"TIMESTAMP_KEY,omitempty"`
}

const dumpingSection = "STREAM_DUMPING"

// LoadDumperConfig reads the STREAM_DUMPING section of a YAML or JSON file, and ignores
// the file's other sections. An empty path means no file. Connection is left to the caller.
//
// The variables <prefix>.STREAM_DUMPING=json:{...}, which replaces the section, and
// <prefix>.STREAM_DUMPING.<KEY> are laid over it. They come from environ, which is as
// [os.Environ] gives it. Every mistake is reported, with its line or its variable.
func LoadDumperConfig(path, prefix string, environ []string) (DumperConfig, error) {
	var (
		root    *document.Node
		fileErr error
	)
	if path != "" {
		if root, fileErr = document.ReadFile(path); root == nil {
			return DumperConfig{}, fileErr
		}
		if root.Kind != document.Map && root.Kind != document.Null {
			return DumperConfig{}, root.Errorf("must be %v, not %v", document.Map, root.Kind)
		}
	}
	vars := slices.DeleteFunc(document.Variables(prefix, environ), func(v document.Variable) bool {
		return v.Path[0] != dumpingSection
	})
	root, varsErr := document.Overlay(root, vars)

	var (
		d    DumperConfig
		errs = []error{fileErr, varsErr}
	)
	if section := root.Get(dumpingSection); section != nil {
		errs = append(errs, document.Decode(section, &d))
		errs = append(errs, section.Locate(d.check()))
	}
	if err := document.Join(errs...); err != nil {
		return DumperConfig{}, err
	}
	return d, nil
}

func (d DumperConfig) switches() map[Action]bool {
	return map[Action]bool{Create: d.Create, Read: d.Read, Update: d.Update, Delete: d.Delete}
}

func (d DumperConfig) withDefaults() DumperConfig {
	d.ResultKey, d.TimestampKey = cmp.Or(d.ResultKey, "dbservice_data"), cmp.Or(d.TimestampKey, "ts")
	return d
}

func (d DumperConfig) anyOn() bool { return d.Create || d.Read || d.Update || d.Delete }

func (d DumperConfig) check() error {
	errs := []error{check.Struct(d)}
	if d.anyOn() && d.StreamName == "" {
		errs = append(errs, check.Fieldf("STREAM_NAME", "is required when an action is switched on"))
	}
	if d.TimestampKey == actionKey {
		errs = append(errs, check.Fieldf("TIMESTAMP_KEY", "cannot be %q, which holds the action", actionKey))
	}
	return errors.Join(errs...)
}
