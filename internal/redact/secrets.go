package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// Secrets removes known secrets from text that another party wrote, such as a
// reply that quotes the request. The zero value knows none.
type Secrets struct{ spellings []string }

// Add notes a secret, in all its [Spellings].
func (s *Secrets) Add(secret string) { s.spellings = append(s.spellings, Spellings(secret)...) }

// Spellings returns a secret, and the ways in which a URL, JSON, HTML or base64 would spell it.
func Spellings(secret string) []string {
	if secret == "" {
		return nil
	}
	quoted, _ := json.Marshal(secret) // a string always encodes
	inJSON := string(quoted[1 : len(quoted)-1])
	spellings := []string{
		secret, unescape(secret), url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret),
		strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"),
		inJSON, strings.ReplaceAll(inJSON, "/", `\/`), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret),
	}
	if plain, err := url.PathUnescape(secret); err == nil {
		spellings = append(spellings, plain)
	}
	if len(secret) >= shortestPart {
		spellings = slices.Concat(spellings, InBase64(secret), InBase64(url.QueryEscape(secret)))
	}
	slices.Sort(spellings)
	return slices.Compact(spellings)
}

// InBase64 returns the characters that the secret alone decides, at each of the
// three places where it can start in a group of bytes.
func InBase64(secret string) (spellings []string) {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		spellings = append(spellings, encoding.EncodeToString([]byte(secret)))
		for before := range 3 {
			data := append(make([]byte, before), secret...)
			spellings = append(spellings, encoding.EncodeToString(data)[(before*8+5)/6:len(data)*8/6])
		}
	}
	return spellings
}

// shortestPart keeps pieces such as "v1" or "true" from being blanked out of every sentence.
const shortestPart = 6

func (s *Secrets) addPart(part string) {
	if len(part) >= shortestPart {
		s.Add(part)
	}
}

// AddHeader notes a header's value and the credentials inside it.
func (s *Secrets) AddHeader(name, value string) {
	if Header(name, value) == value {
		s.addPart(value)
		return
	}
	s.Add(value)
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(` ;,="`, r) }) {
		if !strings.EqualFold(part, "Bearer") {
			s.addPart(part)
		}
	}
	scheme, credentials, _ := strings.Cut(value, " ")
	if strings.EqualFold(scheme, "Bearer") {
		s.Add(credentials)
	}
	if plain, err := base64.StdEncoding.DecodeString(credentials); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(plain), ":")
		s.AddLogin(user, password)
	}
}

// AddLogin notes a user and password, apart and as basic authentication joins them.
func (s *Secrets) AddLogin(user, password string) {
	if user == "" && password == "" {
		return
	}
	joined := user + ":" + password
	s.Add(joined)
	s.Add(base64.StdEncoding.EncodeToString([]byte(joined)))
	s.Add(cmp.Or(password, user)) // with no password, the user is a token
	s.addPart(user)
}

// AddURL notes all of a URL but its scheme and host.
func (s *Secrets) AddURL(rawURL string) {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil {
		s.Add(rawURL)
		return
	}
	password, _ := u.User.Password()
	s.AddLogin(u.User.Username(), password)
	s.AddTarget(u.RequestURI())
}

// AddTarget notes the path and query of a URL, whole and in pieces: any may be the secret.
func (s *Secrets) AddTarget(target string) {
	path, query, _ := strings.Cut(target, "?")
	if path != "/" {
		s.Add(path)
	}
	s.addPart(query)
	for segment := range strings.SplitSeq(path, "/") {
		s.addPart(segment)
	}
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); IsSecretName(unescape(name)) {
			s.Add(value)
		} else {
			s.addPart(value)
		}
	}
}

// Excerpt returns the start of text as one printable line of at most limit
// characters, free of secrets. If text was already cut short, say so: it may end
// in the first half of one.
func (s *Secrets) Excerpt(text string, cut bool, limit int) string {
	const examined = 4 << 10
	if len(text) > examined {
		text, cut = text[:examined], true
	}
	words := strings.FieldsFunc(s.remove(text, cut), func(r rune) bool {
		return r == ' ' || r == unicode.ReplacementChar || !unicode.IsPrint(r)
	})
	line := []rune(strings.Join(words, " "))
	if len(line) > limit {
		line, cut = line[:limit], true
	}
	if cut && len(line) > 0 {
		line = append(line, '…')
	}
	return string(line)
}

// Clean returns err reworded as an [Secrets.Excerpt].
func (s *Secrets) Clean(err error, limit int) error {
	return Reword(err, s.Excerpt(err.Error(), false, limit))
}

// Remove returns text with every known secret hidden.
func (s *Secrets) Remove(text string) string { return s.remove(text, false) }

// remove marks every match before it replaces any, since secrets may overlap.
func (s *Secrets) remove(text string, cut bool) string {
	secret := make([]bool, len(text))
	for _, spelling := range s.spellings {
		marked := 0
		for at := range len(text) {
			rest := text[at:]
			if strings.HasPrefix(rest, spelling) || cut && strings.HasPrefix(spelling, rest) {
				for marked = max(marked, at); marked < min(at+len(spelling), len(text)); marked++ {
					secret[marked] = true
				}
			}
		}
	}
	var clean strings.Builder
	for i := range len(text) {
		switch {
		case !secret[i]:
			clean.WriteByte(text[i])
		case i == 0 || !secret[i-1]:
			clean.WriteString(Hidden)
		}
	}
	return clean.String()
}
