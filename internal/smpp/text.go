package smpp

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

const (
	// MaxParts is the most that a part's header can count.
	MaxParts = 255
	// CutMark ends a text that did not fit. Both alphabets have it.
	CutMark = "..."
)

// gsmBasic is the default alphabet of GSM 03.38, in the order of its codes.
const gsmBasic = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞ\x1bÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?" +
	"¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"

// gsmCodes holds each character's septets, one to a byte. Those of the extension table follow an escape.
var gsmCodes = func() map[rune]string {
	codes := map[rune]string{
		'\f': "\x1b\x0a", '^': "\x1b\x14", '{': "\x1b\x28", '}': "\x1b\x29", '\\': "\x1b\x2f",
		'[': "\x1b\x3c", '~': "\x1b\x3d", ']': "\x1b\x3e", '|': "\x1b\x40", '€': "\x1b\x65",
	}
	var code rune
	for _, r := range gsmBasic {
		codes[r] = string(code)
		code++
	}
	delete(codes, '\x1b') // it would change the character after it
	return codes
}()

type alphabet struct {
	name   string
	coding byte
	// alone and joined are the units that fit a message by itself, and one with a part's header.
	alone, joined int
	width         func(rune) int
	encode        func(out []byte, s string) []byte
}

var (
	gsm7 = &alphabet{"GSM-7", 0, 160, 153, func(r rune) int { return len(gsmCodes[r]) }, appendGSM}
	ucs2 = &alphabet{"UCS-2", 8, 70, 67, utf16.RuneLen, appendUTF16}
)

func appendGSM(out []byte, s string) []byte {
	for _, r := range s {
		out = append(out, gsmCodes[r]...)
	}
	return out
}

func appendUTF16(out []byte, s string) []byte {
	for _, unit := range utf16.Encode([]rune(s)) {
		out = binary.BigEndian.AppendUint16(out, unit)
	}
	return out
}

// fit returns the length in bytes of the longest start of s that takes at most room units.
func (a *alphabet) fit(s string, room int) int {
	for i, r := range s {
		if room -= a.width(r); room < 0 {
			return i
		}
	}
	return len(s)
}

func (a *alphabet) split(s string, maxParts int) []string {
	if a.fit(s, a.alone) == len(s) {
		return []string{s}
	}
	room := a.joined
	if maxParts == 1 {
		room = a.alone
	}
	var parts []string
	for s != "" {
		end := a.fit(s, room)
		if end < len(s) && len(parts) == maxParts-1 {
			return append(parts, s[:a.fit(s, room-len(CutMark))]+CutMark)
		}
		parts, s = append(parts, s[:end]), s[end:]
	}
	return parts
}

// A Text is a message in the parts that it travels as.
type Text struct {
	alphabet *alphabet
	parts    []string
}

// Split fits s into at most maxParts, which is from 1 to [MaxParts], and marks
// any cut. It never parts an escape from its character, nor a surrogate pair.
// It uses GSM-7 if that has every character which is kept, and otherwise UCS-2.
func Split(s string, maxParts int) Text {
	// What cannot be sent in any alphabet is not looked at.
	s = s[:ucs2.fit(s, gsm7.alone*maxParts+2)]
	text := Text{gsm7, gsm7.split(s, maxParts)}
	if strings.ContainsFunc(text.String(), func(r rune) bool { return gsm7.width(r) == 0 }) {
		return Text{ucs2, ucs2.split(s, maxParts)}
	}
	return text
}

// String returns what the recipient reads.
func (t Text) String() string { return strings.Join(t.parts, "") }

// Parts returns how many messages t takes.
func (t Text) Parts() int { return len(t.parts) }

// Alphabet returns "GSM-7" or "UCS-2".
func (t Text) Alphabet() string { return t.alphabet.name }
