package pulsartest

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"net"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// A conn is one client's connection. The broker's lock guards it.
type conn struct {
	broker    *Broker
	socket    net.Conn
	producers map[uint64]*producer
	consumers map[uint64]*consumer

	out      []byte
	writable *sync.Cond
	// parting says to hang up once out is written.
	connected, delayed, parting, dropped bool
}

type producer struct {
	name  string
	topic *topic
}

func newConn(b *Broker, socket net.Conn) *conn {
	return &conn{
		broker: b, socket: socket, writable: sync.NewCond(&b.mu),
		producers: map[uint64]*producer{}, consumers: map[uint64]*consumer{},
	}
}

func (c *conn) read() {
	b, r := c.broker, bufio.NewReaderSize(c.socket, 64<<10)
	for open := true; open; {
		f, err := readFrame(r)
		b.mu.Lock()
		for (b.faults.silent || c.delayed) && !c.dropped {
			b.thawed.Wait()
		}
		if err != nil {
			c.drop()
		} else if !c.dropped {
			c.handle(f)
		}
		open = !c.dropped && !c.parting
		b.mu.Unlock()
	}
}

func (c *conn) write() {
	defer c.socket.Close()
	var data []byte
	for last := false; !last; {
		c.broker.mu.Lock()
		for len(c.out) == 0 && !c.dropped {
			c.writable.Wait()
		}
		data, c.out, last = c.out, data[:0], c.dropped || c.parting
		c.broker.mu.Unlock()
		_, _ = c.socket.Write(data) // the reader finds out, after what it has yet to read
	}
}

func (c *conn) reply(kind protowire.Number, body proto) { c.send(frame{kind: kind, body: body}) }

func (c *conn) send(f frame) {
	c.out = f.appendTo(c.out)
	c.writable.Signal()
}

func (c *conn) fail(request uint64, code Code, text string) {
	c.reply(cmdError, proto{}.withNumber(1, request).withNumber(2, uint64(code)).withText(3, text))
}

func (c *conn) succeed(request uint64) { c.reply(cmdSuccess, proto{}.withNumber(1, request)) }

func (c *conn) drop() {
	c.dropped = true
	_ = c.socket.SetDeadline(time.Now()) // the writer closes it: that may block, for TLS
	c.writable.Signal()
	delete(c.broker.conns, c)
	for id := range c.producers {
		c.closeProducer(id)
	}
	for id := range c.consumers {
		c.closeConsumer(id)
	}
}

func (c *conn) handle(f frame) {
	if !c.connected {
		c.connect(f)
		return
	}
	switch body := f.body; f.kind {
	case cmdPing:
		c.reply(cmdPong, nil)
	case cmdPartitions:
		c.reply(cmdPartitionsResponse, proto{}.withNumber(1, c.broker.partitions(body.text(1))).withNumber(2, body.number(2)).withNumber(3, 0))
	case cmdLookup:
		url := c.broker.URL
		c.reply(cmdLookupResponse, proto{}.withText(1, url).withText(2, url).withNumber(3, 1).withNumber(4, body.number(2)).withNumber(5, 1))
	case cmdProducer:
		c.openProducer(body)
	case cmdSend:
		c.store(f)
	case cmdCloseProducer:
		c.closeProducer(body.number(1))
		c.succeed(body.number(2))
	case cmdSubscribe:
		c.subscribe(body)
	case cmdCloseConsumer, cmdUnsubscribe:
		if k := c.consumers[body.number(1)]; k != nil && f.kind == cmdUnsubscribe {
			k.subscription.durable = false
		}
		c.closeConsumer(body.number(1))
		c.succeed(body.number(2))
	case cmdFlow, cmdAck, cmdRedeliver:
		if k := c.consumers[body.number(1)]; k != nil {
			k.handle(f)
		}
		if f.kind == cmdAck && body.has(8) {
			c.reply(cmdAckResponse, proto{}.withNumber(1, body.number(1)).withNumber(6, body.number(8)))
		}
	default: // such as a PONG
	}
}

func (c *conn) connect(f frame) {
	options, method := c.broker.options, f.body.text(5)
	admitted := f.kind == cmdConnect
	if options.Token != "" {
		admitted = admitted && method == "token" && f.body.text(3) == options.Token
	} else if options.ClientCertificate {
		admitted = admitted && method == "tls"
	}
	if !admitted {
		c.fail(0, AuthenticationError, "Unable to authenticate")
		c.parting = true
		return
	}
	c.connected = true
	c.reply(cmdConnected, proto{}.withText(1, "pulsartest").withNumber(2, min(f.body.number(4), protocolVersion)).
		withNumber(3, cmp.Or(options.MaxMessageSize, 5<<20)))
}

func (c *conn) openProducer(body proto) {
	id, request := body.number(2), body.number(3)
	p := &producer{name: cmp.Or(body.text(4), rand.Text()), topic: c.broker.topic(body.text(1))}
	switch {
	case c.broker.faults.refuse != 0:
		c.fail(request, c.broker.faults.refuse, "refused on request")
	case p.topic.producers[p.name] && c.producers[id] == nil:
		c.fail(request, ProducerBusy, "Producer with name '"+p.name+"' is already connected to topic")
	default:
		c.producers[id], p.topic.producers[p.name] = p, true
		c.reply(cmdProducerSuccess, proto{}.withNumber(1, request).withText(2, p.name))
	}
}

func (c *conn) closeProducer(id uint64) {
	if p := c.producers[id]; p != nil {
		delete(p.topic.producers, p.name)
		delete(c.producers, id)
	}
}

func (c *conn) store(f frame) {
	p := c.producers[f.body.number(1)]
	if p == nil {
		return
	}
	answer := make(proto, 0, 32).withNumber(1, f.body.number(1)).withNumber(2, f.body.number(2))
	code := c.broker.faults.failSends
	metadata, _, ok := openTail(f.tail)
	if !ok {
		code = ChecksumError
	}
	if code != 0 {
		c.reply(cmdSendError, answer.withNumber(3, uint64(code)).withText(4, "not stored"))
		return
	}
	if id := p.topic.add(metadata, f.tail); !c.broker.faults.loseReceipts {
		c.reply(cmdSendReceipt, answer.withBytes(3, id))
	}
}
