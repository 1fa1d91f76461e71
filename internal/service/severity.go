package service

import "strings"

// A Severity is one of four levels, or empty if it is not known.
type Severity string

// The levels, spelled as PagerDuty wants them.
const (
	Critical Severity = "critical"
	Error    Severity = "error"
	Warning  Severity = "warning"
	Info     Severity = "info"
)

// SeverityOf returns the level that a usual word for one stands for.
func SeverityOf(word string) Severity {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "critical", "crit", "fatal", "emergency", "emerg", "alert", "panic", "p1":
		return Critical
	case "error", "err", "high", "major", "p2":
		return Error
	case "warning", "warn", "medium", "minor", "p3":
		return Warning
	case "info", "information", "informational", "notice", "low", "debug", "ok", "p4", "p5":
		return Info
	default:
		return ""
	}
}
