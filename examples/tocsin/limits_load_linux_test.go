package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/child"
	"github.com/tocsin/tocsin/internal/document/documenttest"
	"github.com/tocsin/tocsin/internal/expr/race"
)

const cappedTime = 2 * time.Minute

// capAt fails the test if the runner ever takes more memory, or far too long.
func (r *runner) capAt(mebibytes int64) { r.capOn(child.Resident, mebibytes) }

func (r *runner) capOn(memory child.Memory, mebibytes int64) {
	if race.Enabled {
		mebibytes *= 8
	}
	child.Watch(r.t, r.cmd.Process, memory, mebibytes<<20, cappedTime)
}

func skipIfRacing(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector would multiply its time and memory")
	}
}

// counted repeats a format, which may use its number as %[1]d and the next as %[2]d.
func counted(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format+"%.0[3]s", i, i+1, "")
	}
	return all.String()
}

func nested(n int, opening, inner, closing string) string {
	return strings.Repeat(opening, n) + inner + strings.Repeat(closing, n)
}

// padded fills the * in text with x until it is n bytes long.
func padded(n int, text string) string {
	return strings.Replace(text, "*", strings.Repeat("x", n-len(text)+1), 1)
}

const (
	hookAndLog = "sources: {s: {webhook: {address: '127.0.0.1:0'}}}\nsinks: {k: {log: {}}}\n"
	plainJob   = hookAndLog + "rules:\n- {from: s, send: [{to: k}]}\n"
)

func jobWhen(text string) string {
	return plainJob + "- {from: s, send: [{to: k}], when: " + strconv.Quote(text) + "}\n"
}

func jobRendering(text string) string {
	return plainJob + "- {from: s, send: [{to: k, body: " + strconv.Quote("it is {{"+text+"}}") + "}]}\n"
}

func jobMapping(text string) string {
	return plainJob + "streams: {t: {from: s, steps: [{bloblang: " + strconv.Quote(text) + "}]}}\n"
}

func jobStating(language, text string) string {
	return plainJob + "- {from: o, send: [{to: k}]}\nstatements: [{language: " + language + ", text: " + strconv.Quote(text) + "}]\n"
}

func jobEPL(column string) string {
	return jobStating("epl", "insert into o select "+column+" as v from s")
}

func jobSiddhi(column string) string {
	return jobStating("siddhi", "from s select "+column+" as v insert into o")
}

func TestLimitsOfAFile(t *testing.T) {
	const long = 256 << 10
	for _, c := range []struct {
		name        string
		job         func(n int) string
		under, over int
		refusal     string
		// A job at the limit that takes over 300 MiB says how much, and is among the large tests.
		mebibytes int64
	}{
		{"size", func(n int) string { return padded(n, plainJob+"# *") }, 128 << 20, 128<<20 + 1, "limit of 128 MiB", 1500},
		{"nesting", func(n int) string { return plainJob + "x-a: " + nested(n-1, "[", "", "]") }, 100, 101, "limit of 100 levels", 0},
		{"nesting of blocks", func(n int) string { return plainJob + "x-a:\n" + strings.Repeat("- ", n) + "a" }, 99, 9000, "limit of 100 levels", 0},
		{"entries", func(n int) string { return plainJob + "x-a: [" + strings.Repeat("1,", n) + "]" }, 5e6 - 20, 5e6, "limit of 5000000", 3000},
		{"aliases", func(n int) string {
			return plainJob + "x-0: &a0 text\n" + counted(n, "x-%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]\n")
		}, 16, 60, "limit of 16 MiB", 0},
		{"rules", func(n int) string {
			return hookAndLog + "x-a: &a {from: s, send: [{to: k}]}\nrules:\n" + strings.Repeat("- *a # the same\n", n)
		}, 250_000, 250_001, "250001 rules, over the limit of 250000", 3000},
		{"a million rules", func(n int) string {
			return plainJob + counted(n, "- {from: s, when: a == %[1]d, send: [{to: k}]}\n")
		}, 100_000, 1e6, "limit of 5000000", 1500},
		{"statements", func(n int) string {
			return plainJob + "statements:\n" + counted(n, "- select a from s(a = %[1]d)\n")
		}, 250_000, 250_001, "250001 statements, over the limit of 250000", 4000},
		{"derived streams", func(n int) string {
			return plainJob + "streams:\n  t0: {from: s}\n" + counted(n-1, "  t%[2]d: {from: t%[1]d}\n")
		}, 1000, 1001, "limit of 1000", 0},

		{"condition length", func(n int) string { return jobWhen(padded(n, "a == '*'")) }, long, long + 1, "limit of 262144", 0},
		{"condition nesting", func(n int) string { return jobWhen(nested(n, "(", "a", ")")) }, 100, 101, "100 levels", 0},
		{"condition chain", func(n int) string { return jobWhen(strings.Repeat("a + ", n) + "a > 0") }, 255, 256, "256", 0},
		{"template length", func(n int) string { return jobRendering(padded(n, "a + '*'")) }, long, long + 1, "limit of 262144", 0},
		{"template nesting", func(n int) string { return jobRendering(nested(n, "(", "a", ")")) }, 100, 101, "100 levels", 0},
		{"Bloblang length", func(n int) string { return jobMapping(padded(n, `root = "*"`)) }, long, long + 1, "limit of 262144", 0},
		{"Bloblang nesting", func(n int) string { return jobMapping("root = " + nested(n, "[", "this", "]")) }, 98, 101, "100 levels", 0},
		{"Bloblang chain", func(n int) string { return jobMapping("root = this" + strings.Repeat(".string()", n)) }, 256, 257, "256", 0},
		{"EPL length", func(n int) string { return jobEPL(padded(n, "'*'")) }, long - 40, long, "limit is 262144", 0},
		{"EPL nesting", func(n int) string { return jobEPL(nested(n, "(", "a", ")")) }, 98, 101, "100 deep", 0},
		{"EPL chain", func(n int) string { return jobEPL(strings.Repeat("a + ", n) + "a") }, 999, 1001, "1000 parts", 0},
		{"EPL join", func(n int) string {
			return jobStating("epl", "insert into o select z.a from s#lastevent z"+counted(n-1, ", s#lastevent s%[1]d"))
		}, 16, 17, "16", 0},
		{"Siddhi length", func(n int) string { return jobSiddhi(padded(n, "'*'")) }, long - 40, long, "limit is 262144", 0},
		{"Siddhi nesting", func(n int) string { return jobSiddhi(nested(n, "(", "a", ")")) }, 98, 101, "100 deep", 0},
		{"Siddhi chain", func(n int) string { return jobSiddhi(strings.Repeat("a + ", n) + "a") }, 999, 1001, "1000 parts", 0},
		{"pattern length", func(n int) string { return jobWhen("matches(a, '" + padded(n, "*") + "')") }, 16 << 10, 16<<10 + 1, "limit of 16384", 0},
		{"pattern repeats", func(n int) string {
			return jobWhen("matches(a, '" + strings.Repeat("[a-z]{1000}", n) + "')")
		}, 32, 33, "limit of 32000", 0},
	} {
		check := func(t *testing.T, n, status int, mebibytes int64, allowed time.Duration) string {
			documenttest.Files(t, c.job(n))
			r := start(t, nil, "check", "a.yaml")
			r.capAt(mebibytes)
			r.wantExitWithin(allowed, status)
			return r.log()
		}
		t.Run(c.name+"/at", func(t *testing.T) {
			if c.mebibytes > 0 && os.Getenv("TOCSIN_LARGE") != "1" {
				t.Skip("set TOCSIN_LARGE=1")
			}
			check(t, c.under, 0, cmp.Or(c.mebibytes, 300), cappedTime)
		})
		t.Run(c.name+"/past", func(t *testing.T) {
			if c.mebibytes > 0 {
				skipIfRacing(t)
			}
			said := check(t, c.over, 2, 500, patience)
			if wantText(t, said, c.refusal); !strings.HasPrefix(said, "a.yaml:") || len(said) > 1000 {
				t.Errorf("want a short message with the place, got %d bytes: %.1000s", len(said), said)
			}
		})
	}
}
