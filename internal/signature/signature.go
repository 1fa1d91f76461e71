// Package signature signs and verifies messages as Standard Webhooks describes,
// with its symmetric scheme, v1.
package signature

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/check"
)

// The names of the headers that a [Stamp] travels in.
const (
	IDHeader        = "webhook-id"
	TimestampHeader = "webhook-timestamp"
	SignatureHeader = "webhook-signature"
)

// DefaultSkew is the usual tolerance for [Keys.Verify].
const DefaultSkew = 5 * time.Minute

// The reasons for which a message fails to verify.
var (
	ErrMalformed = errors.New("the webhook-id, webhook-timestamp or webhook-signature header is missing or malformed")
	ErrSkew      = errors.New("the webhook-timestamp header is too far from the present")
	ErrMismatch  = errors.New("no signature in the webhook-signature header matches")
)

const (
	secretPrefix            = "whsec_"
	shortestKey, longestKey = 24, 64
	version                 = "v1,"
)

// A Stamp is the values of a signed message's three headers.
type Stamp struct{ ID, Timestamp, Signature string }

// Keys holds the secrets in force: one, or several during a rotation.
// It is safe for concurrent use.
type Keys struct{ keys [][]byte }

// New decodes secrets, each whsec_ and then base64. Mistakes are reported as items of field.
func New(field string, secrets []string) (*Keys, error) {
	if len(secrets) == 0 {
		return nil, check.Fieldf(field, "needs at least one secret")
	}
	k := new(Keys)
	var errs []error
	for i, secret := range secrets {
		key, err := decode(secret)
		if err != nil {
			errs = append(errs, &check.FieldError{Field: fmt.Sprintf("%s[%d]", field, i), Err: err})
		}
		k.keys = append(k.keys, key)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return k, nil
}

func decode(secret string) ([]byte, error) {
	encoded, ok := strings.CutPrefix(strings.TrimSpace(secret), secretPrefix)
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !ok || err != nil {
		return nil, errors.New("must be " + secretPrefix + " followed by base64")
	}
	if len(key) < shortestKey || len(key) > longestKey {
		return nil, fmt.Errorf("decodes to %d bytes, and must be %d to %d", len(key), shortestKey, longestKey)
	}
	return key, nil
}

// Sign signs body with every key. The id must not be empty or hold a dot, which
// separates the parts of what is signed.
func (k *Keys) Sign(id string, now time.Time, body []byte) Stamp {
	stamp := Stamp{ID: id, Timestamp: strconv.FormatInt(now.Unix(), 10)}
	signatures := make([]string, len(k.keys))
	for i, key := range k.keys {
		signatures[i] = stamp.sign(key, body)
	}
	stamp.Signature = strings.Join(signatures, " ")
	return stamp
}

// Verify returns nil if any of the stamp's signatures was made with any of the
// keys, no more than skew before or after now. Signatures are compared in
// constant time, and those of other schemes are passed over.
func (k *Keys) Verify(stamp Stamp, body []byte, now time.Time, skew time.Duration) error {
	seconds, err := strconv.ParseInt(stamp.Timestamp, 10, 64)
	if err != nil || stamp.ID == "" || strings.Contains(stamp.ID, ".") || stamp.Signature == "" {
		return ErrMalformed
	}
	if seconds < now.Add(-skew).Unix() || seconds > now.Add(skew).Unix() {
		return ErrSkew
	}
	for _, key := range k.keys {
		want := []byte(stamp.sign(key, body))
		for got := range strings.FieldsSeq(stamp.Signature) {
			if hmac.Equal([]byte(got), want) {
				return nil
			}
		}
	}
	return ErrMismatch
}

func (s Stamp) sign(key, body []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(s.ID + "." + s.Timestamp + "."))
	mac.Write(body)
	return version + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
