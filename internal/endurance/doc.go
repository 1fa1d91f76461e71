// Package endurance tests whole processes against kills, outages and a full disk.
//
// The tests are small by default. TOCSIN_LARGE=1 runs them at the sizes that the
// manual reports.
package endurance
