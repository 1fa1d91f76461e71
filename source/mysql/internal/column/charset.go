package column

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/utils"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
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
	case "gb2312", "gbk":
		return multibyte(simplifiedchinese.GBK), nil
	case "gb18030":
		return multibyte(simplifiedchinese.GB18030), nil
	case "big5":
		return multibyte(traditionalchinese.Big5), nil
	case "sjis", "cp932":
		return multibyte(japanese.ShiftJIS), nil
	case "ujis", "eucjpms":
		return multibyte(japanese.EUCJP), nil
	case "euckr":
		return multibyte(korean.EUCKR), nil
	}
	return singleByte(q, name)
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

// singleByte has the server say what each byte means, as its tables differ from the standards'.
func singleByte(q Querier, name string) (charset, error) {
	var all [256]byte
	for i := range all {
		all[i] = byte(i)
	}
	rows, err := query(q, fmt.Sprintf("SELECT CAST(CONVERT(CONVERT(x'%x' USING %s) USING utf8mb4) AS BINARY)", all, Quote(name)))
	if err != nil {
		return nil, fmt.Errorf("character set %s: %w", name, err)
	}
	runes := []rune(rows[0][0])
	if len(runes) != len(all) {
		return nil, fmt.Errorf("character set %s is not supported; convert the column to utf8mb4", name)
	}
	return func(dst []byte, raw string) []byte {
		for i := range len(raw) {
			dst = utf8.AppendRune(dst, runes[raw[i]])
		}
		return dst
	}, nil
}
