package signature

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const (
	counting = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=" // the bytes 0 to 31
	vector   = "v1,AMaOha7DUT/0J0JMycRuYOBSvbx3WtwLd2khXXbaVj4="
	body     = `{"a":1}`
)

var signedAt = time.Unix(1700000000, 0)

func secretOf(length int) string {
	return secretPrefix + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", length)))
}

func keys(t *testing.T, secrets ...string) *Keys {
	t.Helper()
	k, err := New("secrets", secrets)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestVector(t *testing.T) {
	for _, secret := range []string{counting, counting + "\r\n", strings.TrimSuffix(counting, "=")} {
		if got := keys(t, secret).Sign("msg_1", signedAt, []byte(body)); got != (Stamp{"msg_1", "1700000000", vector}) {
			t.Errorf("%q: got %+v", secret, got)
		}
	}
}

func TestVerify(t *testing.T) {
	const at = "1700000000"
	for name, c := range map[string]struct {
		stamp Stamp
		age   time.Duration
		want  error
	}{
		"oldest":          {Stamp{"msg_1", at, vector}, DefaultSkew, nil},
		"newest":          {Stamp{"msg_1", at, vector}, -DefaultSkew, nil},
		"among others":    {Stamp{"msg_1", at, "v1a,AAAA junk " + vector}, 0, nil},
		"too old":         {Stamp{"msg_1", at, vector}, DefaultSkew + time.Second, ErrSkew},
		"too new":         {Stamp{"msg_1", at, vector}, -DefaultSkew - time.Second, ErrSkew},
		"end of time":     {Stamp{"msg_1", "9223372036854775807", vector}, 0, ErrSkew},
		"other id":        {Stamp{"msg_2", at, vector}, 0, ErrMismatch},
		"other timestamp": {Stamp{"msg_1", "1700000001", vector}, 0, ErrMismatch},
		"other scheme":    {Stamp{"msg_1", at, "v2" + vector[2:]}, 0, ErrMismatch},
		"cut short":       {Stamp{"msg_1", at, vector[:20]}, 0, ErrMismatch},
		"no id":           {Stamp{"", at, vector}, 0, ErrMalformed},
		"dotted id":       {Stamp{"msg.1", at, vector}, 0, ErrMalformed},
		"no timestamp":    {Stamp{"msg_1", "", vector}, 0, ErrMalformed},
		"no signature":    {Stamp{"msg_1", at, ""}, 0, ErrMalformed},
	} {
		if err := keys(t, counting).Verify(c.stamp, []byte(body), signedAt.Add(c.age), DefaultSkew); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestEitherSideMayRotateFirst(t *testing.T) {
	old, next, both := keys(t, counting), keys(t, secretOf(24)), keys(t, counting, secretOf(24))
	rapid.Check(t, func(t *rapid.T) {
		body := rapid.SliceOf(rapid.Byte()).Draw(t, "body")
		for _, c := range []struct {
			signer, verifier *Keys
			want             error
		}{{both, old, nil}, {both, next, nil}, {old, both, nil}, {next, both, nil}, {old, next, ErrMismatch}} {
			stamp := c.signer.Sign("id", signedAt, body)
			if err := c.verifier.Verify(stamp, body, signedAt, 0); !errors.Is(err, c.want) {
				t.Fatalf("got %v, want %v", err, c.want)
			}
			if c.verifier.Verify(stamp, append(body, ' '), signedAt, 0) == nil {
				t.Fatal("a changed body passed")
			}
		}
	})
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := New("secrets", []string{counting[6:], "whsec_!", secretOf(23), secretOf(64), secretOf(65)})
	const want = `secrets[0]: must be whsec_ followed by base64
secrets[1]: must be whsec_ followed by base64
secrets[2]: decodes to 23 bytes, and must be 24 to 64
secrets[4]: decodes to 65 bytes, and must be 24 to 64`
	if err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
