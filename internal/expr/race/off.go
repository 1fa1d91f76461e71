//go:build !race

// Package race tells tests that count allocations when pools cannot be relied on.
package race

// Enabled reports whether the race detector is on.
const Enabled = false
