// Package bearer checks the token that a caller presents.
package bearer

import (
	"crypto/sha256"
	"crypto/subtle"
	"strings"
)

// A Token is kept hashed, so that comparing does not give away its length.
type Token [sha256.Size]byte

// New returns nil for no token. Space around it is ignored, as a file's last newline should be.
func New(token string) *Token {
	if token == "" {
		return nil
	}
	return new(hash(token))
}

func hash(token string) Token { return sha256.Sum256([]byte(strings.TrimSpace(token))) }

// Is reports whether the presented text is the token.
func (t *Token) Is(presented string) bool {
	got := hash(presented)
	return subtle.ConstantTimeCompare(got[:], t[:]) == 1
}

// In reports whether an Authorization header holds the token.
func (t *Token) In(authorization string) bool {
	scheme, presented, _ := strings.Cut(authorization, " ")
	return strings.EqualFold(scheme, "Bearer") && t.Is(presented)
}
