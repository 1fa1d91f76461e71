package storetest_test

import (
	"path/filepath"
	"testing"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/alerting/store/storetest"
)

func ExampleRun() {
	// In a test file this is func TestConformance(t *testing.T).
	_ = func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) storetest.Opener {
			path := filepath.Join(t.TempDir(), "store.db")
			return func() (store.Store, error) { return bolt.Open(bolt.Config{Path: path}) }
		})
	}
	// Output:
}
