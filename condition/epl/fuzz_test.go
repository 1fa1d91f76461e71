package epl_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/condition/epl"
)

// FuzzStatements compiles a statement from each line, and runs those that compile.
func FuzzStatements(f *testing.F) {
	for _, s := range readScenarios(f) {
		f.Add(strings.Join(s.statements, "\n"), true)
	}
	f.Fuzz(func(t *testing.T, text string, declared bool) {
		cfg := epl.Config{Statements: statements(strings.Split(text, "\n")...)}
		if declared {
			cfg.Streams = declaredStreams()
		}
		program, err := epl.New(cfg)
		if err != nil {
			return
		}
		run, err := program.Start(time.Unix(0, 0))
		if err != nil {
			return
		}
		now := exercise(t, program, run, time.Unix(0, 0))
		exercise(t, program, restart(t, program, run, now), now)
	})
}

// FuzzSnapshot also puts the checksum right, so that damage reaches the operators' decoders.
func FuzzSnapshot(f *testing.F) {
	const checksumBytes = 8
	var programs []*epl.Program
	for i, s := range readScenarios(f) {
		program := must(epl.New(epl.Config{Streams: declaredStreams(), Statements: statements(s.statements...)}))(f)
		run := must(program.Start(time.Unix(0, 0)))(f)
		exercise(f, program, run, time.Unix(0, 0))
		snapshot := must(run.Snapshot())(f)
		programs = append(programs, program)
		f.Add(uint(i), snapshot[:len(snapshot)-checksumBytes])
	}
	f.Fuzz(func(t *testing.T, i uint, state []byte) {
		program := programs[i%uint(len(programs))]
		sum := xxhash.Sum64(state)
		if program.NewMachine().Restore(binary.LittleEndian.AppendUint64(slices.Clip(state), sum+1)) == nil {
			t.Error("a snapshot with the wrong checksum was restored")
		}
		_ = program.NewMachine().Restore(binary.LittleEndian.AppendUint64(slices.Clip(state), sum))
	})
}

// exercise sends a few events and fires a few timers, and returns the time reached.
func exercise(t testing.TB, program *epl.Program, run *epl.Run, now time.Time) time.Time {
	check := func(rows []epl.Row, _ error) {
		for _, row := range rows {
			if !json.Valid(row.Data) {
				t.Fatalf("got the row %s", row.Data)
			}
		}
	}
	for i, v := range []string{"1", "null", "-7", "2147483647"} {
		for _, stream := range program.Inputs() {
			check(run.Send(now, stream, fmt.Appendf(nil, `{"k":"%c","v":%s}`, 'a'+i%2, v)))
		}
		// A timer may repeat every millisecond, so time moves only as far as the next.
		if next, ok := run.Next(); ok && next.After(now) && i%2 == 1 {
			now = next
			check(run.Advance(now))
		}
	}
	return now
}
