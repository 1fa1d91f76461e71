// Command bench measures Tocsin beside Bento and prints the result as a table.
// Run it from this directory: go run . [-runs N] [WORKLOAD...]
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A result is the part of the rig's output that the table shows.
type result struct {
	Rate float64 `json:"events_per_s"`
	CPU  float64 `json:"cpu_us_per_event"`
	RSS  float64 `json:"peak_rss_mib"`
	P50  float64 `json:"p50_ms"`
	P99  float64 `json:"p99_ms"`
}

func main() {
	runs := flag.Int("runs", 3, "runs of each side, of which the median counts")
	flag.Parse()
	if err := run(*runs, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(runs int, names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(matches, func(m match) bool { return m.name == name }) {
			return fmt.Errorf("there is no workload named %q", name)
		}
	}
	bin, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	if err := errors.Join(build(bin, ".", "./rig"), build(bin, ".", "./bento"), build(bin, "../..", "./examples/tocsin")); err != nil {
		return err
	}
	heading := ""
	for _, m := range matches {
		if len(names) > 0 && !slices.Contains(names, m.name) {
			continue
		}
		if h := m.ours.label + " | " + m.theirs.label; h != heading {
			heading = h
			fmt.Printf("\n| workload | %s | ratio | CPU µs an event | peak MiB |\n| --- | --- | --- | --- | --- | --- |\n", heading)
		}
		if err := m.play(bin, max(1, runs)); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
	}
	return nil
}

func build(bin, dir, pkg string) error {
	cmd := exec.Command("go", "build", "-o", bin, pkg)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	return cmd.Run()
}

// play alternates the sides, so that a drift in the machine's speed falls on both.
func (m match) play(bin string, runs int) error {
	var ours, theirs []result
	for range runs {
		a, errA := m.measure(bin, m.ours)
		b, errB := m.measure(bin, m.theirs)
		if err := errors.Join(errA, errB); err != nil {
			return err
		}
		ours, theirs = append(ours, a), append(theirs, b)
	}
	a, b := median(ours), median(theirs)
	speed := fmt.Sprintf("%.1fk/s | %.1fk/s | %.2fx", a.Rate/1000, b.Rate/1000, a.Rate/b.Rate)
	if m.workload == "latency" {
		speed = fmt.Sprintf("p50 %.2f, p99 %.2f ms | p50 %.2f, p99 %.2f ms | ", a.P50, a.P99, b.P50, b.P99)
	}
	fmt.Printf("| `%s` | %s | %.1f against %.1f | %.0f against %.0f |\n", m.name, speed, a.CPU, b.CPU, a.RSS, b.RSS)
	return nil
}

func (m match) measure(bin string, s side) (r result, err error) {
	args := slices.Concat(strings.Fields(m.workload), strings.Fields(s.rigFlags), []string{"-config", s.config + ".yaml", "--"}, strings.Fields(s.command))
	cmd := exec.Command(filepath.Join(bin, "rig"), args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH")), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return r, fmt.Errorf("%s: %w: %s", s.config, err, strings.TrimSpace(string(out)))
	}
	return r, json.Unmarshal(out, &r)
}

func median(results []result) result {
	of := func(figure func(result) float64) float64 {
		slices.SortFunc(results, func(a, b result) int { return cmp.Compare(figure(a), figure(b)) })
		return figure(results[len(results)/2])
	}
	return result{
		Rate: of(func(r result) float64 { return r.Rate }),
		CPU:  of(func(r result) float64 { return r.CPU }),
		RSS:  of(func(r result) float64 { return r.RSS }),
		P50:  of(func(r result) float64 { return r.P50 }),
		P99:  of(func(r result) float64 { return r.P99 }),
	}
}
