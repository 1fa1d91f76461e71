package mysql

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	proto "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"

	"github.com/tocsin/tocsin/source/mysql/internal/column"
)

const (
	// eventSizeAt is the offset of the size in an event's header.
	eventSizeAt = 9
	// maxEventSize is the largest packet that a server can be set to allow.
	maxEventSize = 1 << 30
)

// An eventParser parses the log's events, and puts off what is costly: a table's
// metadata until it changes, and rows until they prove to be wanted.
type eventParser struct {
	quick        *replication.BinlogParser
	flavor       string
	format       []byte // the event that began the file
	checksumSize int
	zstd         *zstd.Decoder

	// The latest rows event, and where its rows begin.
	rows   []byte
	rowsAt int
}

func newEventParser(flavor string) *eventParser {
	p := &eventParser{quick: replication.NewBinlogParser(), flavor: flavor}
	p.quick.SetFlavor(flavor)
	var values replication.BinlogSyncerConfig
	column.Configure(&values)
	p.quick.SetTimestampStringLocation(values.TimestampStringLocation)
	p.quick.SetRenderJSONAsMySQLText(values.RenderJSONAsMySQLText)
	p.quick.SetTableMapOptionalMetaDecodeFunc(func([]byte) error { return nil })
	p.quick.SetRowsEventDecodeFunc(func(e *replication.RowsEvent, data []byte) (err error) {
		p.rows = data
		p.rowsAt, err = e.DecodeHeader(data)
		return err
	})
	return p
}

// setFormat takes the event that begins each file.
func (p *eventParser) setFormat(raw []byte, format *replication.FormatDescriptionEvent) error {
	p.format, p.checksumSize = raw, 0
	if format.ChecksumAlgorithm == replication.BINLOG_CHECKSUM_ALG_CRC32 {
		p.checksumSize = replication.BinlogChecksumLength
	}
	_, err := p.quick.Parse(raw)
	return err
}

func (p *eventParser) parse(raw []byte) (*replication.BinlogEvent, error) {
	e, err := p.quick.Parse(raw)
	if bad, ok := errors.AsType[*replication.EventError](err); ok { // its text would quote the rows
		return nil, fmt.Errorf("%s: %s", bad.Header.EventType, bad.Err)
	}
	return e, err
}

// body is an event without the header and the checksum, which differ every time.
func (p *eventParser) body(raw []byte) []byte {
	return raw[replication.EventHeaderSize : len(raw)-p.checksumSize]
}

// describe parses a table map with its metadata, and says which of its columns are COMPRESSED.
func (p *eventParser) describe(raw []byte) (full *replication.TableMapEvent, compressed []int, err error) {
	parser := replication.NewBinlogParser() // a lasting one would remember every table
	parser.SetFlavor(p.flavor)
	if _, err := parser.Parse(p.format); err != nil {
		return nil, nil, err
	}
	e, err := parser.Parse(bytes.Clone(raw))
	if err != nil {
		return nil, nil, err
	}
	if compressed = column.MaskCompressed(e.Event.(*replication.TableMapEvent).ColumnType); compressed != nil {
		if e, err = parser.Parse(e.RawData); err != nil { // of which the types are a part
			return nil, nil, err
		}
	}
	return e.Event.(*replication.TableMapEvent), compressed, nil
}

// decodeRows fills in the rows of e, which must be the latest event.
func (p *eventParser) decodeRows(e *replication.RowsEvent) error {
	return e.DecodeData(p.rowsAt, p.rows)
}

// unpack calls each with the events of a compressed transaction, holding one at a time.
func (p *eventParser) unpack(raw []byte, each func(raw []byte) error) error {
	events, err := p.openPayload(p.body(raw))
	if err != nil {
		return err
	}
	for {
		inner := make([]byte, replication.EventHeaderSize) // a table map outlives its turn
		if _, err := io.ReadFull(events, inner); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		size := binary.LittleEndian.Uint32(inner[eventSizeAt:])
		if size < replication.EventHeaderSize || size > maxEventSize {
			return fmt.Errorf("a compressed transaction holds an event of %d bytes", size)
		}
		// These events have no checksum, so leave the room that the parser expects.
		padded := int(size) + p.checksumSize
		inner = slices.Grow(inner, padded)[:padded]
		binary.LittleEndian.PutUint32(inner[eventSizeAt:], uint32(padded)) //nolint:gosec // at most maxEventSize and a checksum
		if _, err := io.ReadFull(events, inner[replication.EventHeaderSize:size]); err != nil {
			return err
		}
		if err := each(inner); err != nil {
			return err
		}
	}
}

// openPayload skips the fields, each a type, a length and a value, that precede the events.
func (p *eventParser) openPayload(body []byte) (io.Reader, error) {
	compression := uint64(replication.NONE)
	for len(body) > 0 && body[0] != replication.OTW_PAYLOAD_HEADER_END_MARK {
		value, _, n, err := proto.LengthEncodedString(body[1:])
		if err != nil {
			return nil, fmt.Errorf("the header of a compressed transaction: %w", err)
		}
		if body[0] == replication.OTW_PAYLOAD_COMPRESSION_TYPE_FIELD {
			var padded [9]byte // the driver reads as many bytes as the first one promises
			copy(padded[:], value)
			compression, _, _ = proto.LengthEncodedInt(padded[:])
		}
		body = body[1+n:]
	}
	payload := bytes.NewReader(body[min(1, len(body)):])
	switch compression {
	case replication.NONE:
		return payload, nil
	case replication.ZSTD:
		if p.zstd != nil {
			return p.zstd, p.zstd.Reset(payload)
		}
		var err error
		p.zstd, err = zstd.NewReader(payload, zstd.WithDecoderConcurrency(1))
		return p.zstd, err
	}
	return nil, fmt.Errorf("a transaction is compressed by the unknown method %d", compression)
}

func (p *eventParser) close() {
	if p.zstd != nil {
		p.zstd.Close()
	}
}
