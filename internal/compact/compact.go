// Package compact takes the layout out of JSON.
package compact

// Append drops the layout of JSON that is known to be valid, which
// json.Compact would check again at several times the cost.
func Append(dst []byte, json string) []byte {
	kept := 0
	for i := 0; i < len(json); i++ {
		switch c := json[i]; {
		case c == '"':
			i = ClosingQuote(json, i)
		case c <= ' ':
			dst, kept = append(dst, json[kept:i]...), i+1
		}
	}
	return append(dst, json[kept:]...)
}

// ClosingQuote returns where a string of valid JSON ends, given where it starts.
func ClosingQuote(json string, i int) int {
	for i++; json[i] != '"'; i++ {
		if json[i] == '\\' {
			i++
		}
	}
	return i
}
