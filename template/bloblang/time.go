package bloblang

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/timetext"
)

// A timestamp is RFC 3339 text, which is what Bento writes for one, or seconds since 1970.
const instants = texts | numbers

func timeMethods() map[string]routine {
	all := map[string]routine{
		"ts_format":      {on: instants, params: []param{{"format", texts | omitted}, {"tz", texts | omitted}}, prepare: prepared(2, timetext.Zone, formatTime)},
		"ts_tz":          {on: instants, params: []param{{"tz", texts}}, prepare: prepared(1, timetext.Zone, inZone)},
		"ts_parse":       {on: texts, params: []param{{"format", texts}}, run: parseTime},
		"ts_round":       onInstant(roundTime, param{"duration", numbers}),
		"ts_sub":         onInstant(subtractTime, param{"t2", instants}),
		"parse_duration": {on: texts, run: parseDuration},
	}
	for suffix, count := range unixUnits() {
		all["ts_unix"+suffix] = onInstant(func(_ *site, t time.Time) (event.Value, error) { return event.OfInt(count(t)), nil })
		all["format_timestamp_unix"+suffix] = all["ts_unix"+suffix]
	}
	all["format_timestamp"] = all["ts_format"]
	return all
}

func unixUnits() map[string]func(time.Time) int64 {
	return map[string]func(time.Time) int64{
		"": time.Time.Unix, "_milli": time.Time.UnixMilli, "_micro": time.Time.UnixMicro, "_nano": time.Time.UnixNano,
	}
}

// instant reads an argument. Unlike in a condition, a number is always seconds
// and text is only RFC 3339.
func (c *site) instant(arg int) (time.Time, error) {
	v := c.args[arg]
	if v.Kind() == event.Number {
		f, _ := v.Float()
		_, fraction := math.Modf(f)
		return time.Unix(whole(v), int64(fraction*1e9)).UTC(), nil
	}
	t, ok := timetext.RFC3339(v.Text())
	if !ok {
		return t, fmt.Errorf("%s needs a time such as 2030-01-31T09:00:00Z; read any other with ts_parse()", c.name)
	}
	return t, nil
}

func onInstant(run func(*site, time.Time) (event.Value, error), params ...param) routine {
	return routine{on: instants, params: params, run: func(c *site) (event.Value, error) {
		t, err := c.instant(0)
		if err != nil {
			return nothing, err
		}
		return run(c, t)
	}}
}

func (f *frame) timestamp(t time.Time, layout string) event.Value {
	return f.text(func(dst []byte) []byte { return t.AppendFormat(dst, layout) })
}

func formatTime(c *site, zone *time.Location) (event.Value, error) {
	t, err := c.instant(0)
	if zone != nil {
		t = t.In(zone)
	}
	if c.given(1) {
		return c.timestamp(t, c.arg(1)), err
	}
	return c.timestamp(t, time.RFC3339Nano), err
}

func inZone(c *site, zone *time.Location) (event.Value, error) {
	t, err := c.instant(0)
	return c.timestamp(t.In(zone), time.RFC3339Nano), err
}

func parseTime(c *site) (event.Value, error) {
	t, ok := timetext.ByLayout(c.arg(1), c.arg(0))
	if !ok {
		return nothing, fmt.Errorf("ts_parse() cannot read this string as %.60q", c.arg(1))
	}
	return c.timestamp(t, time.RFC3339Nano), nil
}

func roundTime(c *site, t time.Time) (event.Value, error) {
	return c.timestamp(t.Round(time.Duration(whole(c.args[1]))), time.RFC3339Nano), nil
}

func subtractTime(c *site, t time.Time) (event.Value, error) {
	earlier, err := c.instant(1)
	return event.OfInt(int64(t.Sub(earlier))), err
}

// parseDuration, unlike a condition's duration, knows no days.
func parseDuration(c *site) (event.Value, error) {
	d, err := time.ParseDuration(c.arg(0))
	if err != nil {
		return nothing, errors.New(`parse_duration() needs a duration such as "90s" or "1h30m"`)
	}
	return event.OfInt(int64(d)), nil
}
