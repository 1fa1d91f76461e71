package cqltest

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
)

const (
	headerSize = 9
	maxBody    = 16 << 20
)

// A conn serves one client.
type conn struct {
	net.Conn
	node *Node

	// The node's lock guards these.
	keyspace string
	admitted bool
}

// serve answers each request in a goroutine of its own, so that one held by a
// hook does not hold up the other streams.
func (c *conn) serve() {
	var requests sync.WaitGroup
	defer requests.Wait()
	defer c.Close()
	in := bufio.NewReaderSize(c, 64<<10)
	for {
		var header [headerSize]byte
		if _, err := io.ReadFull(in, header[:]); err != nil {
			return
		}
		size := signed(header[5:])
		if size < 0 || size > maxBody {
			return
		}
		request := make([]byte, size)
		if _, err := io.ReadFull(in, request); err != nil {
			return
		}
		if header[0] != 4 {
			// Drivers step down a version only if this comes on stream 0.
			c.reply([]byte{0, 0}, opError, nil, malformed("Invalid or unsupported protocol version; the lowest supported version is 4 and the greatest is 4"))
			continue
		}
		requests.Go(func() {
			op, answer, err := c.answer(header[4], &reader{rest: request})
			c.reply(header[2:4], op, answer, err)
		})
	}
}

func (c *conn) reply(stream []byte, op byte, answer body, err error) {
	if errors.Is(err, ErrDropped) {
		_ = c.Close()
		return
	}
	if err != nil {
		r := &refusal{message: err.Error()} // a server error, unless it says otherwise
		errors.As(err, &r)
		op, answer = opError, append(body{}.int(r.code).string(r.message), r.detail...)
	}
	frame := append(make(body, 0, headerSize+len(answer)), 0x84, 0, stream[0], stream[1], op)
	if _, err := c.Write(append(frame.int(len(answer)), answer...)); err != nil {
		_ = c.Close()
	}
}

func (c *conn) answer(op byte, r *reader) (byte, body, error) {
	n := c.node
	n.mu.Lock()
	defer n.mu.Unlock()
	switch op {
	case opOptions:
		return opSupported, body{}.short(2).string("CQL_VERSION").short(1).string("3.4.5").string("COMPRESSION").short(0), nil
	case opStartup:
		if c.admitted = n.options.Username == ""; c.admitted {
			return opReady, nil, nil
		}
		return opChallenge, body{}.string("org.apache.cassandra.auth.PasswordAuthenticator"), nil
	case opLogin:
		if c.admitted = string(r.bytes()) == "\x00"+n.options.Username+"\x00"+n.options.Password; c.admitted {
			return opLoggedIn, body{}.bytes(nil), nil
		}
		return opError, nil, refuse(0x0100, "Provided username and/or password are incorrect")
	}
	if !c.admitted {
		return opError, nil, malformed("Unexpected message, expecting STARTUP or SASL_RESPONSE")
	}
	var result body
	err := malformed("Unknown opcode")
	switch op {
	case opRegister:
		return opReady, nil, nil
	case opPrepare:
		result, err = c.prepare(string(r.bytes()))
	case opQuery, opExecute:
		result, err = c.query(r, op == opExecute)
	case opBatch:
		result, err = c.batch(r)
	}
	return opResult, result, err
}

func (c *conn) prepare(text string) (body, error) {
	s, err := c.node.schema.parse(text, c.keyspace)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(c.keyspace + "\x00" + text))
	id := string(sum[:16])
	c.node.prepared[id] = s
	b := body{}.int(kindPrepared).string(id).int(1).int(len(s.markers)).int(0)
	return b.columns(s.table, s.markers).metadata(s.table, s.results, nil), nil
}

// statement reads a statement's text, or the id that it was prepared under.
func (c *conn) statement(r *reader, prepared bool) (*statement, error) {
	if !prepared {
		return c.node.schema.parse(string(r.bytes()), c.keyspace)
	}
	id := string(r.take(r.short()))
	if s := c.node.prepared[id]; s != nil {
		return s, nil
	}
	return nil, &refusal{0x2500, "Prepared query not found", body{}.string(id)}
}

func (c *conn) query(r *reader, prepared bool) (body, error) {
	s, err := c.statement(r, prepared)
	if err != nil {
		return nil, err
	}
	p := r.options(c.node.now())
	if err := c.admit(r, s, &p); err != nil {
		return nil, err
	}
	if s.verb == "USE" {
		c.keyspace = s.keyspace
	}
	return c.node.execute(s, &p)
}

// batch applies all of its statements or none.
func (c *conn) batch(r *reader) (body, error) {
	r.take(1) // logged or not is all one to a single node
	statements := make([]*statement, r.short())
	each := make([]params, len(statements))
	for i := range statements {
		s, err := c.statement(r, r.take(1)[0] == 1)
		if err == nil {
			err = s.checkBatched()
		}
		if err != nil {
			return nil, err
		}
		statements[i], each[i].values = s, r.terms()
	}
	shared := r.options(c.node.now())
	for i, s := range statements {
		each[i].consistency = shared.consistency
		if err := c.admit(r, s, &each[i]); err != nil {
			return nil, err
		}
	}
	for i, s := range statements {
		s.change(&each[i], shared.time)
	}
	return void(), nil
}

// admit checks a request and shows it to the hook, for which it lets go of the
// node's lock.
func (c *conn) admit(r *reader, s *statement, p *params) error {
	if r.truncated {
		return malformed("Not enough bytes in the frame")
	}
	if (p.consistency == two || p.consistency == three) && strings.HasPrefix(s.table.Keyspace, "system") {
		return ErrUnavailable // these have one replica
	}
	hook := c.node.hook
	if err := s.check(p); err != nil || hook == nil || s.verb == "USE" || strings.HasPrefix(s.table.Keyspace, "system") {
		return err
	}
	seen := Statement{
		Text: s.text, Verb: s.verb, Keyspace: s.table.Keyspace, Table: s.table.Name,
		Consistency: p.consistency, PageSize: p.pageSize, Continued: len(p.pageState) > 0,
	}
	for _, v := range p.values {
		seen.Values = append(seen.Values, v.value)
	}
	c.node.mu.Unlock()
	defer c.node.mu.Lock()
	return hook(seen)
}
