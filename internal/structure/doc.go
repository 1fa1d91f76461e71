// Package structure has no code. Its tests keep the module's shape: which
// package may import which, and what a public package owes its readers.
package structure
