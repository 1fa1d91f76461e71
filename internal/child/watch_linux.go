package child

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// A Memory is a measure of what a process holds.
type Memory string

const (
	// Resident is the peak of all that is resident.
	Resident Memory = "VmHWM"
	// Anonymous leaves out the pages of mapped files, which the kernel can drop.
	// It has no recorded peak, so a spike between two samples goes unseen.
	Anonymous Memory = "RssAnon"
)

// Watch kills p, and fails the test, if it ever holds more bytes of memory than
// most or is still there after the time allowed.
//
// A limit on address space would not do, since Go reserves far more than it uses.
func Watch(t testing.TB, p *os.Process, memory Memory, most int64, allowed time.Duration) {
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for began := time.Now(); t.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			held, alive := memory.of(p)
			if !alive {
				return
			}
			if took := time.Since(began); held > most || took > allowed {
				t.Errorf("the process took %d MiB of %s and %v, but may take %d MiB and %v", held>>20, memory, took, most>>20, allowed)
				_ = p.Kill() // it may have ended just now
				return
			}
		}
	}()
}

func (m Memory) of(p *os.Process) (bytes int64, alive bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid)) // empty once it has ended
	_, field, _ := strings.Cut(string(status), string(m)+":")
	_, err := fmt.Sscan(field, &bytes)
	return bytes << 10, err == nil
}
