package expr

import (
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
)

func formatTime() *Func {
	f := calendarFunc("format_time", 2, event.String, func(e *event.Event, t time.Time, args Args) event.Value {
		return event.OfString(e.Compose(func(dst []byte) []byte { return t.AppendFormat(dst, args[1].Text()) }))
	})
	build := f.Build
	f.Build = func(call *Node) (Evaluator, error) {
		if layout := call.Args[1]; layout.IsConstant() && !showsTime(layout.Value.Text()) {
			return nil, Errorf(layout.Offset, "this layout has no element of time; write it as Go does, by the example of 2 January 2006: %q", goLayout(layout.Value.Text()))
		}
		return build(call)
	}
	return f
}

// showsTime tries layout on an instant that differs from Go's example in every element.
func showsTime(layout string) bool {
	return time.Date(2031, time.November, 28, 9, 47, 38, 123456789, time.UTC).Format(layout) != layout
}

// goLayout translates a layout of strftime, Java or Moment, or else returns an example.
func goLayout(foreign string) string {
	const example = "2006-01-02 15:04:05"
	layout := strings.NewReplacer(
		"%Y", "2006", "%y", "06", "%m", "01", "%d", "02", "%H", "15", "%I", "03", "%M", "04", "%S", "05", "%p", "PM",
		"%B", "January", "%b", "Jan", "%A", "Monday", "%a", "Mon", "%z", "-0700", "%Z", "MST", "%F", "2006-01-02", "%T", "15:04:05",
		"YYYY", "2006", "yyyy", "2006", "YY", "06", "yy", "06", "MMMM", "January", "MMM", "Jan", ":MM", ":04", "MM", "01",
		"DD", "02", "dd", "02", "HH", "15", "hh", "03", ":mm", ":04", "mm", "01", "ss", "05", "SSS", "000", "SS", "05", "'T'", "T",
	).Replace(foreign)
	if !showsTime(layout) || strings.Contains(layout, "%") {
		return example
	}
	return layout
}
