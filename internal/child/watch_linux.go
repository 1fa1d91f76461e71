package child

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// Watch kills p, and fails the test, if it ever holds more bytes of memory than
// most or is still there after the time allowed.
//
// A limit on address space would not do, since Go reserves far more than it uses.
func Watch(t testing.TB, p *os.Process, most int64, allowed time.Duration) {
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for began := time.Now(); t.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			peak, alive := peakOf(p)
			if !alive {
				return
			}
			if took := time.Since(began); peak > most || took > allowed {
				t.Errorf("the process took %d MiB and %v, but may take %d MiB and %v", peak>>20, took, most>>20, allowed)
				_ = p.Kill() // it may have ended just now
				return
			}
		}
	}()
}

func peakOf(p *os.Process) (bytes int64, alive bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid)) // empty once it has ended
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err := fmt.Sscan(peak, &bytes)
	return bytes << 10, err == nil
}
