package endurance_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tocsin/tocsin/internal/redistest"
)

func TestFullDiskSaysSoAndLosesNothing(t *testing.T) {
	t.Parallel()
	const events = 100_000
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=8m"); err != nil {
		t.Skipf("cannot mount a small file system: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	server, to := redistest.Start(t), newReceiver(t, events)
	job := streamJob(t, server, to, "capacity: {memory_bytes: 4000000}")
	fill(t, server, events)

	to.failWhen(func(int) bool { return true })
	r := startRunner(t, dir, job)
	await(t, "the disk to fill and intake to stop", func() bool {
		return strings.Contains(r.log.String(), "no space left on device") && strings.Contains(r.log.String(), "reading waits")
	})
	if acknowledged(t, server) {
		t.Fatal("more was acknowledged than the disk can hold")
	}
	r.kill()

	to.failWhen(func(int) bool { return false })
	startRunner(t, dir, job)
	to.await(t, events)
}
