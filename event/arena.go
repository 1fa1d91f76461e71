package event

import "unsafe"

// view reads bytes that will never change as a string.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) } //nolint:gosec // callers own b

// An arena holds unescaped and computed text. Its blocks are only appended to,
// so that a string taken from one stays valid for as long as anyone keeps it.
type arena struct{ block []byte }

const arenaBlock = 8 << 10

// reserve returns room for n bytes, to be passed to commit once filled.
func (a *arena) reserve(n int) []byte {
	if a == nil {
		return make([]byte, 0, n)
	}
	if cap(a.block) < n {
		a.block = make([]byte, 0, max(n, arenaBlock))
	}
	return a.block
}

func (a *arena) commit(text []byte) string {
	if a != nil {
		a.block = text[len(text):]
	}
	return view(text)
}

func (a *arena) keep(text []byte) string { return a.commit(append(a.reserve(len(text)), text...)) }
