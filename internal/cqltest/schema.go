package cqltest

import (
	"net"
	"time"
)

// A schema holds tables by keyspace and name.
type schema map[string]map[string]*table

// newSchema makes the system tables that clients read as they connect.
func newSchema() schema {
	s := schema{"system": {}, "system_schema": {}}
	s.create(Table{
		"system_schema", "columns",
		[]Column{{"keyspace_name", Text}},
		[]Column{{"table_name", Text}, {"column_name", Text}},
		[]Column{{"clustering_order", Text}, {"column_name_bytes", Blob}, {"kind", Text}, {"position", Int}, {"type", Text}},
	})
	host := []Column{
		{"cluster_name", Text}, {"data_center", Text}, {"host_id", UUID}, {"partitioner", Text}, {"rack", Text},
		{"release_version", Text}, {"rpc_address", inet}, {"schema_version", UUID}, {"tokens", textSet},
	}
	s.create(Table{"system", "peers", []Column{{"peer", inet}}, nil, host})
	s.create(Table{"system", "local", []Column{{"key", Text}}, nil, host}).putHost([]byte("local"), "cqltest-one-node", "datacenter1")
	return s
}

// AddPeer has the node tell of another in a data centre, which clients will look for on 127.0.0.1 at their default port.
func (n *Node) AddPeer(dataCentre string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.schema["system"]["peers"].putHost(net.IP{127, 0, 0, 2}, "cqltest-its-peer", dataCentre)
}

func (t *table) putHost(key []byte, id, dataCentre string) {
	t.put(key, []byte("cqltest"), []byte(dataCentre), []byte(id),
		[]byte("org.apache.cassandra.dht.Murmur3Partitioner"), []byte("rack1"), []byte("3.11.4"),
		net.IP{127, 0, 0, 1}, []byte("cqltest-a-schema"), body{}.int(1).bytes([]byte("0")))
}

// create makes an empty table, and its keyspace if need be.
func (s schema) create(def Table) *table {
	if s[def.Keyspace] == nil {
		s[def.Keyspace] = map[string]*table{}
	}
	t := newTable(def)
	s[def.Keyspace][def.Name] = t
	for i, c := range t.all {
		order, kind, position := "none", "regular", -1
		if i < len(def.Partition) {
			kind, position = "partition_key", i
		} else if i < t.keys {
			order, kind, position = "asc", "clustering", i-len(def.Partition)
		}
		s["system_schema"]["columns"].put([]byte(def.Keyspace), []byte(def.Name), []byte(c.Name),
			[]byte(order), []byte(c.Name), []byte(kind), body{}.int(position), []byte(c.Type.String()))
	}
	return t
}

// put writes a whole row of a system table.
func (t *table) put(values ...[]byte) {
	now := time.Now().UnixMicro()
	cells := make([]cell, len(t.all)+1)
	for i := t.keys; i < len(values); i++ {
		cells[i] = cell{value: values[i], time: now, written: true}
	}
	t.write(values[:t.keys], cells, now)
}
