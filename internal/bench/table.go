package main

import (
	"fmt"
	"strings"
)

func (m match) heading() string {
	cells := []string{"workload", m.sides[0].label, m.sides[1].label, "ratio"}
	for _, s := range m.sides[2:] {
		cells = append(cells, s.label)
	}
	cells = append(cells, "CPU µs an event", "peak MiB")
	return "\n" + line(cells) + "|" + strings.Repeat(" --- |", len(cells)) + "\n"
}

func (m match) row(results []result) string {
	ours, theirs := results[0], results[1]
	speed := func(r result) string { return fmt.Sprintf("%.1fk/s", r.Rate/1000) }
	ratio := func(r result) string { return fmt.Sprintf("%.2fx", r.Rate/theirs.Rate) }
	other := ratio
	if m.workload == "latency" {
		speed = func(r result) string { return fmt.Sprintf("p50 %.2f, p99 %.2f ms", r.P50, r.P99) }
		ratio, other = func(result) string { return "" }, speed
	}
	cells := []string{"`" + m.name + "`", speed(ours), speed(theirs), ratio(ours)}
	for _, r := range results[2:] {
		cells = append(cells, other(r))
	}
	return line(append(cells, fmt.Sprintf("%.1f against %.1f", ours.CPU, theirs.CPU), fmt.Sprintf("%.0f against %.0f", ours.RSS, theirs.RSS)))
}

func line(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
