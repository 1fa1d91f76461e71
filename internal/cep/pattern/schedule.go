package pattern

import (
	"time"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/timetext"
)

// The fields of timer:at, in the order in which they are written.
const (
	minutes = iota
	hours
	days
	months
	weekdays
	seconds
)

// A schedule is the times that timer:at names.
type schedule struct {
	allowed [seconds + 1]uint64 // a bit for each value
	any     [seconds + 1]bool
	lastDay bool
	zone    *time.Location
}

func newSchedule(at *ast.At) (*schedule, error) {
	zone, err := timetext.Zone(at.Zone.Name)
	if err != nil || zone == time.Local { // which a replay on another machine would not share
		return nil, ast.Errorf(at.Zone, `there is no time zone %.60q; want one such as "Europe/Paris"`, at.Zone.Name)
	}
	s := &schedule{zone: zone}
	s.allowed[seconds] = 1
	for field, written := range at.Fields {
		s.allowed[field] = 0
		for _, r := range written.Ranges {
			if err := s.allow(field, r); err != nil {
				return nil, err
			}
		}
	}
	const leapYear = 2000
	for t := time.Date(leapYear, 1, 1, 0, 0, 0, 0, time.UTC); t.Year() == leapYear; t = t.AddDate(0, 0, 1) {
		if s.hasDay(t) {
			return s, nil
		}
	}
	return nil, ast.Errorf(at, "this timer:at names a day that never comes")
}

func (s *schedule) allow(field int, r ast.CronRange) error {
	limits := [...]struct {
		name      string
		low, high int
	}{
		{"minutes", 0, 59}, {"hours", 0, 23}, {"days of the month", 1, 31},
		{"months", 1, 12}, {"days of the week", 0, 6}, {"seconds", 0, 59},
	}[field]
	switch {
	case r.Any:
		r.From, r.To = limits.low, limits.high
		s.any[field] = s.any[field] || r.Step == 1
	case r.Last && field == days:
		s.lastDay = true
		return nil
	case r.Last && field == weekdays:
		r.From, r.To = limits.high, limits.high
	case r.Last:
		return ast.Errorf(r, `"last" is for days, not %s`, limits.name)
	}
	if r.From < limits.low || r.To > limits.high || r.From > r.To || r.Step > limits.high {
		return ast.Errorf(r, "%s go from %d up to %d", limits.name, limits.low, limits.high)
	}
	for n := r.From; n <= r.To; n++ {
		if n%r.Step == 0 {
			s.allowed[field] |= 1 << n
		}
	}
	return nil
}

func (s *schedule) has(field, n int) bool { return s.allowed[field]&(1<<n) != 0 }

// hasDay takes either kind of day when both are given, as cron does.
func (s *schedule) hasDay(t time.Time) bool {
	day := s.has(days, t.Day()) || s.lastDay && t.Day() == time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
	weekday := s.has(weekdays, int(t.Weekday()))
	return s.has(months, int(t.Month())) && (day && weekday || !s.any[days] && !s.any[weekdays] && (day || weekday))
}

// next returns the first time after now. When clocks change, a schedule for every
// hour keeps its pace. One for certain hours fires once for an hour that comes
// twice, and an hour late for one that is skipped.
func (s *schedule) next(now int64) int64 {
	t := time.UnixMilli(now).In(s.zone).Truncate(time.Second)
	if s.any[hours] {
		return s.after(t).UnixMilli()
	}
	for wall := sameReading(t, time.UTC); ; {
		wall = s.after(wall)
		t = sameReading(wall, s.zone)
		t = t.Add(max(0, wall.Sub(sameReading(t, time.UTC))))
		if t.UnixMilli() > now {
			return t.UnixMilli()
		}
	}
}

// sameReading returns the time at which clocks in a zone read as t does.
func sameReading(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

func (s *schedule) after(t time.Time) time.Time {
	for t = t.Add(time.Second); ; {
		hour, minute, second := t.Clock()
		switch {
		case !s.hasDay(t) || !s.has(hours, hour):
			t = t.Add(time.Hour - time.Duration(minute*60+second)*time.Second)
		case !s.has(minutes, minute):
			t = t.Add(time.Minute - time.Duration(second)*time.Second)
		case !s.has(seconds, second):
			t = t.Add(time.Second)
		default:
			return t
		}
	}
}
