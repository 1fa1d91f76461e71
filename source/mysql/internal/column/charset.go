package column

import (
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/utils"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// A charset appends text as UTF-8. It is nil for text that is UTF-8 already.
type charset func(dst []byte, raw string) []byte

// charsets holds those that one table needs, by the server's names.
type charsets map[string]charset

func (known charsets) find(q Querier, name string) (cs charset, err error) {
	cs, ok := known[name]
	if !ok {
		cs, err = newCharset(q, name)
		known[name] = cs
	}
	return cs, err
}

func newCharset(q Querier, name string) (charset, error) {
	switch name {
	case "", "binary", "ascii", "utf8", "utf8mb3", "utf8mb4":
		return nil, nil
	case "ucs2", "utf16":
		return multibyte(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)), nil
	case "utf16le":
		return multibyte(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)), nil
	case "utf32":
		return multibyte(utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)), nil
	case "gb18030":
		return multibyte(simplifiedchinese.GB18030), nil
	}
	return serverCharset(q, name)
}

func multibyte(e encoding.Encoding) charset {
	decoder := e.NewDecoder()
	return func(dst []byte, raw string) []byte {
		dst = slices.Grow(dst, len(raw)*utf8.UTFMax)
		decoder.Reset()
		// With room enough a decoder cannot fail: it writes U+FFFD for what it cannot read.
		n, _, _ := decoder.Transform(dst[len(dst):cap(dst)], utils.StringToByteSlice(raw), true)
		return dst[:len(dst)+n]
	}
}

// allCodes lists the sequences of up to %[2]s bytes, each with its meaning if it is one character in %[1]s.
// Only the Japanese EUC sets have any of three bytes, and those start with 143.
// The condition is no WHERE clause, as MySQL would push that into the union and lose its USING.
const allCodes = `WITH RECURSIVE byte (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM byte WHERE n < 255), code (n) AS (
		SELECT n FROM byte
		UNION ALL SELECT a.n * 256 + b.n FROM byte a, byte b WHERE %[2]s > 1 AND a.n > 128 AND b.n > 63
		UNION ALL SELECT (143 * 256 + a.n) * 256 + b.n FROM byte a, byte b WHERE %[2]s > 2 AND a.n > 160 AND b.n > 160)
	SELECT n, IF(CHAR_LENGTH(CHAR(n USING %[1]s)) = 1 AND HEX(CHAR(n USING %[1]s)) = HEX(CHAR(n)),
		CAST(CONVERT(CHAR(n USING %[1]s) USING utf8mb4) AS BINARY), NULL)
	FROM code LIMIT 65536`

// serverCharset has the server say what each code means, as its tables differ from the standards'.
func serverCharset(q Querier, name string) (charset, error) {
	about, err := Query(q, fmt.Sprintf("SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = CHARSET(CONVERT('' USING %s))", Quote(name)))
	if err != nil {
		return nil, fmt.Errorf("character set %s: %w", name, err)
	}
	if len(about) != 1 || about[0][0] > "3" {
		return nil, Fault(fmt.Sprintf("character set %s is not supported; convert the column to utf8mb4", name))
	}
	rows, err := Query(q, fmt.Sprintf(allCodes, Quote(name), about[0][0]))
	if err != nil {
		return nil, fmt.Errorf("character set %s: %w", name, err)
	}
	table := codeTable{long: map[uint64]rune{}}
	for _, row := range rows {
		code, _ := strconv.ParseUint(row[0], 10, 24)
		if r, _ := utf8.DecodeRuneInString(row[1]); code <= 0xff {
			table.short[code] = r
		} else if row[1] != "" {
			table.long[code] = r
		}
	}
	return table.decode, nil
}

// A codeTable has the characters of one byte, and those of two or three by their big-endian value.
type codeTable struct {
	short [256]rune
	long  map[uint64]rune
}

func (t *codeTable) decode(dst []byte, raw string) []byte {
	for raw != "" {
		r, size := t.first(raw)
		dst, raw = utf8.AppendRune(dst, r), raw[size:]
	}
	return dst
}

func (t *codeTable) first(raw string) (r rune, size int) {
	if code := uint64(raw[0]); code >= utf8.RuneSelf && len(t.long) > 0 {
		for i := 1; i < min(3, len(raw)); i++ {
			code = code<<8 | uint64(raw[i])
			if r, ok := t.long[code]; ok {
				return r, i + 1
			}
		}
	}
	return t.short[raw[0]], 1
}
