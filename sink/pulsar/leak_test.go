package pulsar_test

import (
	"testing"

	"github.com/tocsin/tocsin/internal/leaktest"
)

func TestMain(m *testing.M) {
	// A producer that finds its topic deleted or terminated closes itself without
	// stopping this loop, and then ignores Close. One that we failed to close
	// would still be caught by its main loop.
	leaktest.Main(m, "github.com/apache/pulsar-client-go/pulsar.(*partitionProducer).runEventsLoop.func1")
}
