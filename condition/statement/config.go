package statement

import (
	"cmp"
	"fmt"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/check"
)

// DefaultStateBytes limits the state of a program that sets no limit.
const DefaultStateBytes = cep.DefaultStateBytes

// Config is a set of statements and what is known of their streams.
type Config struct {
	// Streams are the declared streams. Any other that a statement reads has
	// dynamic fields, which may be nested paths.
	Streams []Stream `yaml:"streams,omitempty" validate:"dive"`
	// Statements can read what others among them make, and take each event in this order.
	Statements []Statement `yaml:"statements,omitempty" validate:"dive"`
	// StateBytes limits what the statements hold between them. The default is [DefaultStateBytes].
	StateBytes int64 `yaml:"state_bytes,omitempty" validate:"gte=0"`
}

// A Stream declares the fields of a stream, its time, or both.
type Stream struct {
	Name string `yaml:"name,omitempty" validate:"required"`
	// Fields are all that statements can see of an event. With none, they are dynamic.
	Fields []Field `yaml:"fields,omitempty" validate:"dive"`
	// Time is the path of an event's own time. Empty means the time at which it arrives.
	Time string `yaml:"time,omitempty"`
}

// A Field is a property of a stream.
type Field struct {
	Name string `yaml:"name,omitempty" validate:"required"`
	// Type is string, bool, int, long, float, double, date, geometry or dynamic.
	Type string `yaml:"type,omitempty" validate:"required"`
	// Path finds the field in an event. The default is its name, as one key.
	Path string `yaml:"path,omitempty"`
}

// A Statement is text in the language.
type Statement struct {
	// Name defaults to that of an annotation, or else "statement-N", counting from 1.
	Name string `yaml:"name,omitempty"`
	Text string `yaml:"text,omitempty" validate:"required"`
}

// definition returns the streams of cfg in spite of their mistakes, so that
// those in the statements are found too.
func (cfg Config) definition() (cep.Definition, []error) {
	mistakes := []error{check.Struct(cfg)}
	definition := cep.Definition{StateBytes: cmp.Or(max(cfg.StateBytes, 0), DefaultStateBytes)}
	declared := make(names)
	for i, s := range cfg.Streams {
		setting := fmt.Sprintf("streams[%d]", i)
		stream, wrong := s.declare(setting)
		mistakes = append(mistakes, wrong...)
		if err := declared.claim(setting, s.Name); err != nil {
			mistakes = append(mistakes, err)
			continue
		}
		definition.Streams = append(definition.Streams, stream)
	}
	return definition, mistakes
}

func (s Stream) declare(setting string) (stream cep.Stream, mistakes []error) {
	validPath := func(setting, path string) string {
		if _, err := event.ParsePath(path); path != "" && err != nil {
			mistakes = append(mistakes, check.Fieldf(setting, "is not a path: %w", err))
			return ""
		}
		return path
	}
	stream = cep.Stream{Name: s.Name, Time: validPath(setting+".time", s.Time)}
	declared := make(names)
	for i, f := range s.Fields {
		setting := fmt.Sprintf("%s.fields[%d]", setting, i)
		field := cep.Field{Name: f.Name, Type: scalar.Dynamic, Path: validPath(setting+".path", f.Path)}
		if t, err := scalar.ParseType(f.Type); err == nil {
			field.Type = t
		} else if f.Type != "" {
			mistakes = append(mistakes, check.Fieldf(setting+".type", "is wrong: %w", err))
		}
		if err := declared.claim(setting, f.Name); err != nil {
			mistakes = append(mistakes, err)
			continue
		}
		stream.Fields = append(stream.Fields, field)
	}
	return stream, mistakes
}

// names tells which setting took each name.
type names map[string]string

func (n names) claim(setting, name string) error {
	if first, taken := n[name]; taken && name != "" {
		return check.Fieldf(setting+".name", "is %q, which %s has too", name, first)
	}
	n[name] = setting
	return nil
}
