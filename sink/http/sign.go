package http

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/signature"
)

// Sign asks for Standard Webhooks signatures.
type Sign struct {
	// Secrets are each whsec_ and then 24 to 64 bytes in base64. A request is
	// signed with all of them, so list the old and the new during a rotation.
	Secrets []string `yaml:"secrets,omitempty"`
}

// keys is nil if s is.
func (s *Sign) keys() (*signature.Keys, error) {
	if s == nil {
		return nil, nil //nolint:nilnil // nothing is to be signed
	}
	return signature.New("sign.secrets", s.Secrets)
}

// sign stamps req with the present time, if the sink signs.
func (s *Sink) sign(req *request, idempotencyKey string) error {
	if s.keys == nil {
		return nil
	}
	stamp := s.keys.Sign(webhookID(idempotencyKey), time.Now(), req.body)
	return req.override(event.Fields{
		{Name: signature.IDHeader, Value: stamp.ID},
		{Name: signature.TimestampHeader, Value: stamp.Timestamp},
		{Name: signature.SignatureHeader, Value: stamp.Signature},
	})
}

// webhookID is the key itself wherever the standard allows that, as it does for the engine's keys.
func webhookID(idempotencyKey string) string {
	switch id := cleanValue(idempotencyKey); {
	case id == "":
		return rand.Text()
	case strings.Contains(id, "."):
		sum := sha256.Sum256([]byte(id))
		return hex.EncodeToString(sum[:16])
	default:
		return id
	}
}
