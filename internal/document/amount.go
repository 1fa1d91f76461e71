package document

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"
)

// SizePattern matches a size with its unit, in Go and in JavaScript. It has no
// comma, which is a decimal point to some and parts thousands to others.
const SizePattern = `\d+(\.\d+)?\s*([KkMmGgTt][Ii]?[Bb]?|[Bb])`

var sizeWithUnit = regexp.MustCompile(`^` + SizePattern + `$`)

// An Amount says how a number or duration is read, beyond its type.
//
// A whole number whose key ends in _bytes takes a unit. The tag file:"positive" is
// for a setting whose zero stands for its default in Go: a file leaves that out, so a
// written 0 asks for something else. The tag file:"capacity" is the same for a size of memory or disk.
type Amount struct {
	IsSize, Positive bool
	// LeastBare is the smallest size that may go without a unit. One under it was probably meant in MiB.
	LeastBare int64
}

// AmountOf returns the Amount of the field that a key sets.
func AmountOf(key string, f reflect.StructField) Amount {
	tag := f.Tag.Get("file")
	a := Amount{Positive: tag == "positive" || tag == "capacity"}
	a.IsSize = strings.HasSuffix(key, "_bytes") && (f.Type.Kind() == reflect.Int || f.Type.Kind() == reflect.Int64)
	if tag == "capacity" {
		a.LeastBare = 64 << 10
	} else if a.IsSize && a.Positive {
		a.LeastBare = 32
	}
	return a
}

func (a Amount) set(v reflect.Value, n *Node) (err error) {
	if a.IsSize {
		err = a.setSize(v, strings.TrimSpace(n.Text))
	} else {
		err = setScalar(v, n)
	}
	if err == nil && a.Positive && v.IsZero() {
		return errors.New("must be more than 0; leave it out for the default")
	}
	return err
}

func (a Amount) setSize(v reflect.Value, text string) error {
	if sizeWithUnit.MatchString(text) {
		size, err := humanize.ParseBytes(text)
		if err != nil {
			return errOutOfRange
		}
		return setWhole(v, fmt.Sprint(size))
	}
	switch err := setWhole(v, text); {
	case errors.Is(err, errNotWhole):
		return errors.New("must be a size, such as 512KiB, 64MiB or 2GB")
	case err == nil && 0 < v.Int() && v.Int() < a.LeastBare:
		return errors.New("counts bytes, and this is too few to be meant; add a unit, as in 64MiB or 2GiB, or B if it is meant")
	default:
		return err
	}
}
