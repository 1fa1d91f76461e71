package document

// maxEntries bounds memory where [MaxSize] cannot: two bytes of text can make a value, which takes 400.
const maxEntries = 5_000_000

// countEntries counts the marks that can start an entry of a list or a mapping. It
// needs no parsing, as the YAML library builds its whole tree before it returns.
func countEntries(text []byte) (entries int) {
	fresh := false // no value has begun since the last mark, as in ",\n"
	for i, c := range text {
		switch {
		case c == ' ' || c == '\t':
		case c == ',' || c == '\n' || c == '\r':
			if !fresh {
				entries++
			}
			fresh = true
		case c == '[' || c == '{':
			entries, fresh = entries+1, true
		case fresh && (c == '-' || c == '?') && i+1 < len(text) && text[i+1] == ' ':
			entries++
		default:
			fresh = false
		}
	}
	return entries
}
