package cassandra_test

import (
	"testing"

	"github.com/tocsin/tocsin/internal/cqltest"
	"github.com/tocsin/tocsin/internal/leaktest"
)

func TestMain(m *testing.M) { leaktest.Main(m, cqltest.DriverLeak) }
