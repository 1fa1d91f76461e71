// Package smpp is the part of SMPP 3.4 that a transmitter needs, with the
// alphabets and the joining of long texts that GSM defines.
package smpp

import (
	"encoding/binary"
	"fmt"
	"io"
)

type command uint32

const (
	bindTransmitter   command = 0x002
	submitSM          command = 0x004
	unbind            command = 0x006
	enquireLink       command = 0x015
	alertNotification command = 0x102
	// response is set in the command of every reply. Alone, it is generic_nack.
	response    command = 0x80000000
	genericNack         = response
)

const (
	headerSize = 16
	// maxPDU leaves room for the largest optional parameter, of 64 KiB.
	maxPDU      = 72 << 10
	maxSequence = 0x7FFFFFFF
	version     = 0x34
)

// A pdu is one request or reply.
type pdu struct {
	command  command
	status   Status
	sequence uint32
	body     []byte
}

func (p pdu) appendTo(out []byte) []byte {
	size := uint32(headerSize + len(p.body)) //nolint:gosec // far below maxPDU
	for _, word := range [...]uint32{size, uint32(p.command), uint32(p.status), p.sequence} {
		out = binary.BigEndian.AppendUint32(out, word)
	}
	return append(out, p.body...)
}

func readPDU(r io.Reader) (pdu, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return pdu{}, err
	}
	word := func(i int) uint32 { return binary.BigEndian.Uint32(header[4*i:]) }
	size := word(0)
	if size < headerSize || size > maxPDU {
		return pdu{}, fmt.Errorf("the server does not speak SMPP: it announced a packet of %d bytes", size)
	}
	p := pdu{command: command(word(1)), status: Status(word(2)), sequence: word(3), body: make([]byte, size-headerSize)}
	_, err := io.ReadFull(r, p.body)
	return p, err
}

func appendString(out []byte, s string) []byte { return append(append(out, s...), 0) }

// An Account is what a transmitter binds with. No field may hold a NUL.
type Account struct{ SystemID, Password, SystemType string }

func (a Account) bindBody() []byte {
	out := appendString(appendString(appendString(nil, a.SystemID), a.Password), a.SystemType)
	return append(out, version, 0, 0, 0) // no address range
}

// An Address is a sender or a recipient, with its type of number and numbering plan.
type Address struct {
	TON, NPI byte
	Value    string
}

func (a Address) appendTo(out []byte) []byte { return appendString(append(out, a.TON, a.NPI), a.Value) }

// submitBody carries one part of text. Handsets join the parts that share a reference.
func submitBody(from, to Address, text Text, part int, reference byte) []byte {
	const hasUserDataHeader = 0x40
	var class byte
	var header []byte
	if len(text.parts) > 1 {
		class = hasUserDataHeader
		header = []byte{5, 0, 3, reference, byte(len(text.parts)), byte(part + 1)} //nolint:gosec // at most MaxParts
	}
	out := appendString(make([]byte, 0, 256), "") // the default service type
	out = to.appendTo(from.appendTo(out))
	// Protocol, priority, schedule, validity, receipts and replacement are left at their defaults.
	out = append(out, class, 0, 0, 0, 0, 0, 0, text.alphabet.coding, 0)
	data := text.alphabet.encode(header, text.parts[part])
	return append(append(out, byte(len(data))), data...) //nolint:gosec // at most 160
}
