package pulsartest

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// The commands. Each one's body is in the field of BaseCommand that has its number.
const (
	cmdConnect            = 2
	cmdConnected          = 3
	cmdSubscribe          = 4
	cmdProducer           = 5
	cmdSend               = 6
	cmdSendReceipt        = 7
	cmdSendError          = 8
	cmdMessage            = 9
	cmdAck                = 10
	cmdFlow               = 11
	cmdUnsubscribe        = 12
	cmdSuccess            = 13
	cmdError              = 14
	cmdCloseProducer      = 15
	cmdCloseConsumer      = 16
	cmdProducerSuccess    = 17
	cmdPing               = 18
	cmdPong               = 19
	cmdRedeliver          = 20
	cmdPartitions         = 21
	cmdPartitionsResponse = 22
	cmdLookup             = 23
	cmdLookupResponse     = 24
	cmdAckResponse        = 38
)

const (
	protocolVersion = 20
	maxFrame        = 8 << 20
	checksumMagic   = 0x0e01
)

var errMalformed = errors.New("malformed frame")

// A proto is an encoded protocol buffer. The client keeps its generated types to itself.
type proto []byte

func (p proto) withNumber(field protowire.Number, v uint64) proto {
	return protowire.AppendVarint(protowire.AppendTag(p, field, protowire.VarintType), v)
}

func (p proto) withBytes(field protowire.Number, v []byte) proto {
	return protowire.AppendBytes(protowire.AppendTag(p, field, protowire.BytesType), v)
}

func (p proto) withText(field protowire.Number, v string) proto { return p.withBytes(field, []byte(v)) }

// values yields each encoded value of a field.
func (p proto) values(field protowire.Number, yield func(value []byte)) {
	for len(p) > 0 {
		number, kind, head := protowire.ConsumeTag(p)
		if head < 0 {
			return
		}
		size := protowire.ConsumeFieldValue(number, kind, p[head:])
		if size < 0 {
			return
		}
		if number == field {
			yield(p[head : head+size])
		}
		p = p[head+size:]
	}
}

func (p proto) has(field protowire.Number) (found bool) {
	p.values(field, func([]byte) { found = true })
	return found
}

func (p proto) number(field protowire.Number) (v uint64) {
	p.values(field, func(value []byte) { v, _ = protowire.ConsumeVarint(value) })
	return v
}

func (p proto) child(field protowire.Number) (v proto) {
	p.values(field, func(value []byte) { v, _ = protowire.ConsumeBytes(value) })
	return v
}

func (p proto) children(field protowire.Number) (all []proto) {
	p.values(field, func(value []byte) {
		v, _ := protowire.ConsumeBytes(value)
		all = append(all, v)
	})
	return all
}

func (p proto) text(field protowire.Number) string { return string(p.child(field)) }

// A frame is a command and, for a message, the tail that holds it.
type frame struct {
	kind protowire.Number
	body proto
	tail []byte
}

func readFrame(r io.Reader) (frame, error) {
	var head [4]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return frame{}, err
	}
	size := binary.BigEndian.Uint32(head[:])
	if size > maxFrame {
		return frame{}, errMalformed
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return frame{}, err
	}
	command, tail, ok := cutSized(data)
	if !ok {
		return frame{}, errMalformed
	}
	kind := protowire.Number(command.number(1) & 0xff)
	return frame{kind, command.child(kind), tail}, nil
}

//nolint:gosec // sizes are below maxFrame, and kinds positive
func (f frame) appendTo(dst []byte) []byte {
	command := make(proto, 0, len(f.body)+8).withNumber(1, uint64(f.kind)).withBytes(f.kind, f.body)
	dst = binary.BigEndian.AppendUint32(dst, uint32(4+len(command)+len(f.tail)))
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(command)))
	return append(append(dst, command...), f.tail...)
}

// cutSized splits off a protocol buffer that follows its own length.
func cutSized(data []byte) (p proto, rest []byte, ok bool) {
	if len(data) < 4 || int(binary.BigEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, false
	}
	end := 4 + binary.BigEndian.Uint32(data)
	return data[4:end], data[end:], true
}

// openTail checks a tail's checksum and returns what it holds.
func openTail(tail []byte) (metadata proto, payload []byte, ok bool) {
	if len(tail) < 6 || binary.BigEndian.Uint16(tail) != checksumMagic ||
		binary.BigEndian.Uint32(tail[2:]) != crc32.Checksum(tail[6:], crc32.MakeTable(crc32.Castagnoli)) {
		return nil, nil, false
	}
	return cutSized(tail[6:])
}

//nolint:gosec // sizes are below maxFrame
func makeTail(metadata proto, payload []byte) []byte {
	rest := append(append(binary.BigEndian.AppendUint32(nil, uint32(len(metadata))), metadata...), payload...)
	tail := binary.BigEndian.AppendUint16(nil, checksumMagic)
	return append(binary.BigEndian.AppendUint32(tail, crc32.Checksum(rest, crc32.MakeTable(crc32.Castagnoli))), rest...)
}
