package fiware

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/internal/textfile"
)

// holdsSecret also looks under the keys that are ignored, where a misspelled token would be.
func holdsSecret(n *document.Node) bool {
	if n.Kind == document.String || n.Kind == document.Number {
		isURL := strings.HasPrefix(strings.ToLower(n.Text), "http")
		return n.Text != "" && redact.IsSecretName(n.Key) || isURL && redact.Origin(n.Text) != strings.TrimSuffix(n.Text, "/")
	}
	return slices.ContainsFunc(n.Children, holdsSecret)
}

// A seal keeps configurations from those who can read the store.
type seal struct{ key, keyFile string }

func (s *seal) close(text []byte, owner tenantName) ([]byte, error) {
	if err := s.makeKeyFile(); err != nil {
		return nil, fmt.Errorf("cannot make a key to seal its secrets with: %w", err)
	}
	aead, err := s.cipher()
	if err != nil {
		return nil, err
	}
	return aead.Seal(nil, nil, text, []byte(owner.String())), nil //nolint:gosec // this cipher draws its own nonce
}

func (s *seal) open(sealed []byte, owner tenantName) ([]byte, error) {
	aead, err := s.cipher()
	if err != nil {
		return nil, err
	}
	text, err := aead.Open(nil, nil, sealed, []byte(owner.String()))
	if err != nil {
		return nil, errors.New("it was sealed with another key than this TOCSIN_CONFIG_KEY or key file")
	}
	return text, nil
}

func (s *seal) cipher() (cipher.AEAD, error) {
	secret := s.key
	if secret == "" {
		if s.keyFile == "" {
			return nil, errors.New("it holds a secret, and the service has no Key or KeyFile")
		}
		text, err := textfile.Read(s.keyFile)
		if err != nil {
			return nil, fmt.Errorf("it holds a secret, and there is no TOCSIN_CONFIG_KEY or key file: %w", err)
		}
		secret = string(text)
	}
	if secret = strings.TrimSpace(secret); secret == "" {
		return nil, errors.New("the key is blank")
	}
	key, err := hkdf.Key(sha256.New, []byte(secret), nil, "tocsin configurations", 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// makeKeyFile links a finished file into place, so that nobody reads half a key or replaces one.
func (s *seal) makeKeyFile() error {
	if _, err := os.Stat(s.keyFile); s.key != "" || s.keyFile == "" || err == nil {
		return nil
	}
	dir := filepath.Dir(s.keyFile)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dir, "key-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), s.keyFile); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if opened, err := os.Open(dir); err == nil {
		_ = opened.Sync() // not every system can
		return opened.Close()
	}
	return nil
}
