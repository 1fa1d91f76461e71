package storetest_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/alerting/store/storetest"
)

// in opens the same data each time, as the suite closes a store and expects to find it again.
func in(dir string) storetest.Opener {
	return func() (store.Store, error) { return bolt.Open(bolt.Config{Path: filepath.Join(dir, "store.db")}) }
}

func Example() {
	// In a test file this is func TestConformance(t *testing.T).
	_ = func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) storetest.Opener { return in(t.TempDir()) })
	}

	// The suite uses an Opener like this.
	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	open := in(dir)
	for range 2 {
		s, err := open()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("shared:", s.Shared(), "closed:", s.Close() == nil)
	}
	_ = os.RemoveAll(dir)
	// Output:
	// shared: false closed: true
	// shared: false closed: true
}
