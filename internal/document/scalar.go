package document

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/timetext"
)

var (
	errNotSettable = errors.New("can be set only from Go")
	errNotWhole    = errors.New("must be a whole number")
	errOutOfRange  = errors.New("is out of range")
	errNotDuration = errors.New("must be a duration with its unit, such as 500ms, 10s, 1h30m or 7d")
)

// setScalar reads n by what v needs, whether or not it was quoted.
func setScalar(v reflect.Value, n *Node) error {
	text := strings.TrimSpace(n.Text)
	switch {
	case v.Kind() == reflect.String:
		if n.Kind == List || n.Kind == Map {
			return fmt.Errorf("must be text, not %v", n.Kind)
		}
		v.SetString(n.Text)
	case v.Kind() == reflect.Bool:
		b, err := parseBool(text)
		if err != nil {
			return err
		}
		v.SetBool(b)
	case v.Type() == reflect.TypeFor[time.Duration]():
		d, err := parseDuration(text)
		if err != nil {
			return err
		}
		v.SetInt(int64(d))
	case v.CanInt(), v.CanUint():
		return setWhole(v, text)
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, v.Type().Bits())
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return errors.New("must be a number")
		}
		v.SetFloat(f)
	default:
		return errNotSettable
	}
	return nil
}

// setTime wants a zone, so that a file means the same on every machine.
func setTime(dst *time.Time, n *Node) error {
	if at, ok := timetext.Instant(strings.TrimSpace(n.Text)); ok {
		*dst = at
		return nil
	}
	return errors.New("must be a date and time with its zone, such as 2027-03-01T22:00:00Z or 2027-03-01 23:00+01:00")
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	default:
		return false, errors.New("must be true or false")
	}
}

func setWhole(v reflect.Value, text string) error {
	// Programs write 10.0 for 10. Not so 1.000, which may mean a thousand.
	i, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return errNotWhole
	case err == nil && v.CanInt() && !v.OverflowInt(i):
		v.SetInt(i)
	case err == nil && v.CanUint() && i >= 0 && !v.OverflowUint(uint64(i)):
		v.SetUint(uint64(i))
	default:
		return errOutOfRange
	}
	return nil
}

func parseDuration(text string) (time.Duration, error) {
	d, ok := timetext.Duration(text)
	if !ok {
		return 0, errNotDuration
	}
	return d, nil
}
