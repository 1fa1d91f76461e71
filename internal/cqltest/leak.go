package cqltest

// DriverLeak names where gocql 2.1.2 leaves a goroutine for good, if its session is closed while it reconnects.
const DriverLeak = "github.com/apache/cassandra-gocql-driver/v2.(*Session).refreshRing"
