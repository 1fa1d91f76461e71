// Package survey holds benchmarks of every path that a host calls, through the
// public API and on inputs that nothing was tuned to. Each file is one topic and
// says how to run it. TOCSIN_LARGE=1 adds the sizes that take long.
package survey
