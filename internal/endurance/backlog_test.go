package endurance_test

import (
	"fmt"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/redistest"
)

// reportHeap prints each new peak of the heap, garbage included, in MiB.
func reportHeap() {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for peak := uint64(0); ; time.Sleep(5 * time.Millisecond) {
		if metrics.Read(samples); samples[0].Value.Uint64()>>20 > peak {
			peak = samples[0].Value.Uint64() >> 20
			fmt.Println(peak)
		}
	}
}

func (r *runner) peakHeap(t *testing.T) int {
	peaks := strings.Fields("0 " + r.out.String())
	mib, err := strconv.Atoi(peaks[len(peaks)-1])
	if err != nil {
		t.Fatal(err)
	}
	return mib
}

func TestBacklogIsSmallInMemoryAndSurvivesKills(t *testing.T) {
	t.Parallel()
	events := size(20_000, 1_000_000)
	server, to, dir := redistest.Start(t), newReceiver(t, events), t.TempDir()
	job := streamJob(t, server, to, "")
	fill(t, server, events)
	phase := func(name string, until func()) {
		start, r := time.Now(), startRunner(t, dir, job)
		until()
		r.kill()
		t.Logf("%s: %.1f s, peak heap %d MiB", name, time.Since(start).Seconds(), r.peakHeap(t))
		if r.peakHeap(t) >= 150 {
			t.Errorf("%s: the heap is not under 150 MiB", name)
		}
	}

	to.failWhen(func(int) bool { return true })
	phase("storing", func() { await(t, "all to be stored", func() bool { return acknowledged(t, server) }) })
	to.failWhen(func(int) bool { return false })
	phase("first half", func() { to.await(t, events/2) })
	phase("second half", func() { to.await(t, events) })
	distinct, duplicates := to.counts()
	t.Logf("%d arrived, %d twice", distinct, duplicates)
}
