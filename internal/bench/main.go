// Command bench measures Tocsin beside Bento and prints the result as a table.
// Run it from this directory: go run . [-runs N] [-cold] [WORKLOAD...]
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

	"golang.org/x/sys/unix"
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
	cold := flag.Bool("cold", false, "drop the programs from the page cache once they are built, as a reboot would")
	flag.Parse()
	if err := run(*runs, *cold, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(runs int, cold bool, names []string) error {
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
	if err := errors.Join(build(bin, ".", "./rig"), build(bin, ".", "./bento"), build(bin, ".", "./floor"), build(bin, "../..", "./examples/tocsin")); err != nil {
		return err
	}
	if cold {
		if err := errors.Join(evict(filepath.Join(bin, "tocsin")), evict(filepath.Join(bin, "bento"))); err != nil {
			return err
		}
	}
	last := ""
	for _, m := range matches {
		if len(names) > 0 && !slices.Contains(names, m.name) {
			continue
		}
		if heading := m.heading(); heading != last {
			fmt.Print(heading)
			last = heading
		}
		results, err := m.play(bin, max(1, runs))
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		fmt.Print(m.row(results))
	}
	return nil
}

func build(bin, dir, pkg string) error {
	cmd := exec.Command("go", "build", "-o", bin, pkg) //nolint:gosec // all constants
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	return cmd.Run()
}

// evict drops a file from the page cache. The linker leaves a program there in pieces of
// 2 MiB, each of which counts as the process's memory once one byte of it is used.
func evict(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return errors.Join(f.Sync(), unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED))
}

// play alternates the sides, so that a drift in the machine's speed falls on all.
func (m match) play(bin string, runs int) (medians []result, err error) {
	all := make([][]result, len(m.sides))
	for range runs {
		for i, s := range m.sides {
			r, err := m.measure(bin, s)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.label, err)
			}
			all[i] = append(all[i], r)
		}
	}
	for _, results := range all {
		medians = append(medians, median(results))
	}
	return medians, nil
}

func (m match) measure(bin string, s side) (r result, err error) {
	args := []string{m.workload}
	if s.config != "" {
		args = append(args, "-config", s.config+".yaml")
	}
	cmd := exec.Command(filepath.Join(bin, "rig"), slices.Concat(args, []string{"--"}, strings.Fields(s.command))...) //nolint:gosec // from the table of matches
	cmd.Env, cmd.Stderr = append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH")), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return r, fmt.Errorf("%w: %s", err, strings.TrimSpace(string(out)))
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
