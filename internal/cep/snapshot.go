package cep

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// snapshotVersion changes with the layout of any operator's state, or of its rows.
// A snapshot is the version, the definition, each statement's state, and a checksum.
const snapshotVersion = 1

const checksumBytes = 8

// Snapshot returns the state, and the definition that it was built under.
func (m *Machine) Snapshot() ([]byte, error) {
	e := flow.Encoder{Data: make([]byte, 0, m.snapshotBytes+m.snapshotBytes/8)}
	e.Uint(snapshotVersion)
	if e.Bool(m.net != nil); m.net != nil {
		m.program.conceal(m.net.definition).save(&e)
		m.net.appendState(&e)
	}
	m.snapshotBytes = len(e.Data)
	return binary.LittleEndian.AppendUint64(e.Data, xxhash.Sum64(e.Data)), nil
}

// Restore makes the machine what a snapshot was.
func (m *Machine) Restore(snapshot []byte) (err error) {
	// Operators trust what has passed the checksum. State that does not fit them
	// all the same must not take the host down at every start.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", flow.ErrCorrupt, cause)
		}
	}()
	end := len(snapshot) - checksumBytes
	if end < 0 || xxhash.Sum64(snapshot[:end]) != binary.LittleEndian.Uint64(snapshot[end:]) {
		return flow.ErrCorrupt
	}
	d := flow.Decoder{Data: snapshot[:end]}
	if version := d.Uint(); version != snapshotVersion {
		return fmt.Errorf("the saved state is of version %d, and this program reads version %d", version, snapshotVersion)
	}
	if !d.Bool() {
		*m = Machine{program: m.program}
		return d.Err
	}
	definition, exact := m.program.reveal(loadDefinition(&d))
	n, err := build(definition, m.program.parse)
	if err != nil && !exact { // the statements that are the same still find their state
		n, err = build(m.program.definition, m.program.parse)
	}
	if err != nil {
		return fmt.Errorf("the statements of the saved state no longer compile: %w", err)
	}
	if err := n.load(d.Data); err != nil {
		return err
	}
	*m = Machine{program: m.program, net: n, restored: true}
	return nil
}

func (def Definition) save(e *flow.Encoder) {
	e.Int(def.StateBytes)
	e.Len(len(def.Streams))
	for _, s := range def.Streams {
		e.Text(s.Name)
		e.Text(s.Time)
		e.Len(len(s.Fields))
		for _, field := range s.Fields {
			e.Text(field.Name)
			e.Uint(uint64(field.Type))
			e.Text(field.Path)
		}
	}
	e.Len(len(def.Statements))
	for _, st := range def.Statements {
		e.Text(st.Name)
		e.Text(st.Text)
	}
}

func loadDefinition(d *flow.Decoder) Definition {
	def := Definition{StateBytes: d.Int()}
	for range d.Len() {
		s := Stream{Name: d.Text(), Time: d.Text()}
		for range d.Len() {
			s.Fields = append(s.Fields, Field{Name: d.Text(), Type: loadType(d), Path: d.Text()})
		}
		def.Streams = append(def.Streams, s)
	}
	for range d.Len() {
		def.Statements = append(def.Statements, Statement{Name: d.Text(), Text: d.Text()})
	}
	return def
}

func loadType(d *flow.Decoder) scalar.Type {
	if t := d.Uint(); t <= uint64(scalar.Dynamic) {
		return scalar.Type(t)
	}
	d.Fail()
	return scalar.Dynamic
}

// identity is the same for statements whose state means the same.
func (st *statement) identity() string { return fmt.Sprint(st.timeline.ofEvents, st.fingerprint()) }

func (n *network) save() []byte {
	var e flow.Encoder
	n.appendState(&e)
	return e.Data
}

func (n *network) appendState(e *flow.Encoder) {
	e.Bool(n.timelines[0].started)
	e.Int(n.timelines[0].Now())
	for _, st := range n.statements {
		if !st.started {
			continue
		}
		e.Text(st.identity())
		start := len(e.Data)
		e.Int(st.Now())
		e.Int(st.timeline.mark)
		e.Int(st.timeline.heard)
		for _, part := range st.parts {
			part.Save(e)
		}
		var size flow.Encoder
		size.Len(len(e.Data) - start)
		e.Data = slices.Insert(e.Data, start, size.Data...)
	}
}

// load gives each statement the saved state of one like it, if there is any.
func (n *network) load(data []byte) error {
	d := flow.Decoder{Data: data}
	n.timelines[0].started = d.Bool()
	n.timelines[0].Move(d.Int())
	saved := map[string][][]byte{}
	for len(d.Data) > 0 {
		identity, size := d.Text(), d.Len()
		saved[identity], d.Data = append(saved[identity], d.Data[:size]), d.Data[size:]
	}
	for _, st := range n.statements {
		identity := st.identity()
		if states := saved[identity]; len(states) > 0 {
			saved[identity] = states[1:]
			if err := st.load(states[0]); err != nil {
				return fmt.Errorf("statement %q: %w", st.Name, err)
			}
		}
	}
	n.failures = failures{} // they were reported when the rows first came
	return d.Err
}

func (st *statement) load(state []byte) error {
	d, line := flow.Decoder{Data: state}, st.timeline
	if now, mark, heard := d.Int(), d.Int(), d.Int(); !line.started || now > line.Now() {
		line.Move(now)
		line.mark, line.heard, line.started = mark, heard, true
	}
	for _, part := range st.parts {
		part.Load(&d)
	}
	if st.started = true; len(d.Data) > 0 {
		d.Fail()
	}
	return d.Err
}
