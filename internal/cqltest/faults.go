package cqltest

import "errors"

// Errors for a hook to return. Any other reaches the client as a server error.
var (
	// ErrDropped closes the connection in place of an answer.
	ErrDropped = errors.New("cqltest: connection dropped")
	// ErrUnavailable says that one replica is alive where a quorum needs two.
	ErrUnavailable error = &refusal{0x1000, "Cannot achieve consistency level QUORUM", body{}.short(quorum).int(2).int(1)}
	// ErrOverloaded says that the node sheds load.
	ErrOverloaded error = &refusal{code: 0x1001, message: "Server is in overloaded state. Cannot accept more requests at this point"}
	// ErrTombstones is a read that met too many tombstones, as Cassandra 4 words it.
	ErrTombstones = readFailure(": READ_TOO_MANY_TOMBSTONES from /127.0.0.1:7000")
	// ErrReadFailure is the same from Cassandra 3, which gives no reason.
	ErrReadFailure = readFailure("")
)

const two, three, quorum = 2, 3, 4

func readFailure(reason string) error {
	return &refusal{0x1300, "Operation failed - received 0 responses and 1 failures" + reason, append(body{}.short(quorum).int(0).int(1).int(1), 0)}
}

// A Statement is what a client is about to run.
type Statement struct {
	Text            string
	Verb            string // in capitals, such as "SELECT"
	Keyspace, Table string
	Values          [][]byte // as bound, not to be changed
	Consistency     int      // the protocol's number, as in gocql.Consistency
	PageSize        int
	Continued       bool // asks for a page after the first
}

// Before sets the hook that is called before each statement from a client,
// each page and each part of a batch message; nil removes it. USE and reads of
// system tables pass it by. If it returns an error, the client gets that and
// nothing runs. Calls are concurrent. A hook may block and may use the node,
// but must have returned for the test to end.
func (n *Node) Before(hook func(Statement) error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hook = hook
}

// Unprepare forgets every prepared statement.
func (n *Node) Unprepare() {
	n.mu.Lock()
	defer n.mu.Unlock()
	clear(n.prepared)
}

// DropConnections closes every connection. New ones are still accepted.
func (n *Node) DropConnections() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for c := range n.conns {
		_ = c.Close()
	}
}

// Stop closes the port and every connection. The rows stay.
func (n *Node) Stop() {
	n.mu.Lock()
	if n.listener != nil {
		_ = n.listener.Close()
		n.listener = nil
	}
	n.mu.Unlock()
	n.DropConnections()
	n.Unprepare()
}

// Restart stops the node, if it runs, and starts it on the same port.
func (n *Node) Restart() {
	n.t.Helper()
	n.Stop()
	n.listen(n.Addr())
}
