package main

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redistest"
)

// A garden is where secrets are planted, and then looked for.
type garden struct {
	t   *testing.T
	dir string

	mu sync.Mutex
	// pieces names the secret that each run of pieceBytes is from, as it is or in base64.
	// Secrets are told by letters and digits, which a URL or JSON spells as they are.
	pieces map[string]string
	count  int
}

const pieceBytes = 8

func newGarden(t *testing.T) *garden {
	t.Parallel()
	return &garden{t: t, dir: t.TempDir(), pieces: map[string]string{}}
}

func (g *garden) watch(name, secret string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	spellings := []string{secret}
	for skip := range 3 {
		spellings = append(spellings, base64.RawStdEncoding.EncodeToString([]byte(secret[skip:])))
	}
	for _, spelling := range spellings {
		for at := range len(spelling) - pieceBytes + 1 {
			g.pieces[spelling[at:at+pieceBytes]] = name
		}
	}
}

// secret makes up one that no other is like.
func (g *garden) secret(name string) string {
	g.count++
	sum := sha256.Sum256(fmt.Append(nil, g.count))
	secret := "k7" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:]))[:22]
	g.watch(name, secret)
	return secret
}

var spot = regexp.MustCompile(`<(S|P|W)>`)

// plant puts a new secret at each <S>, one with characters that need escaping at each
// <P>, and a signing key at each <W>. The pairs are other texts and their replacements.
func (g *garden) plant(text string, pairs ...string) string {
	var planted strings.Builder
	text = strings.NewReplacer(pairs...).Replace(text)
	done := 0
	for _, at := range spot.FindAllStringIndex(text, -1) {
		secret := g.secret(fmt.Sprintf("the secret after %q", text[max(0, at[0]-50):at[0]]))
		switch text[at[0]+1] {
		case 'P':
			secret = secret[:12] + "+&/=" + secret[12:]
		case 'W':
			secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(secret))
		}
		planted.WriteString(text[done:at[0]] + secret)
		done = at[1]
	}
	return planted.String() + text[done:]
}

// find returns the secrets in text, each with its first place.
func (g *garden) find(text string) map[string]int {
	g.mu.Lock()
	defer g.mu.Unlock()
	found := map[string]int{}
	for at := len(text) - pieceBytes; at >= 0; at-- {
		if name, ok := g.pieces[text[at:at+pieceBytes]]; ok {
			found[name] = at
		}
	}
	return found
}

// search fails if text holds a secret, or lacks a sign that the failures came about.
func (g *garden) search(where, text string, signs ...string) {
	g.t.Helper()
	for name, at := range g.find(text) {
		g.t.Errorf("%s shows %s:\n%q", where, name, text[max(0, at-160):min(len(text), at+60)])
	}
	for _, sign := range signs {
		if !strings.Contains(text, sign) {
			g.t.Errorf("%s does not tell of %q:\n%.3000s", where, sign, text)
		}
	}
}

func (g *garden) write(name, text string) string {
	path := filepath.Join(g.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		g.t.Fatal(err)
	}
	return path
}

// output runs a command to its end, and returns all that it prints.
func (g *garden) output(environ []string, args ...string) string {
	cmd := exec.CommandContext(g.t.Context(), "tocsin", args...)
	cmd.Dir, cmd.Env = g.dir, append([]string{"TMPDIR=" + g.dir, "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), "GORACE=" + os.Getenv("GORACE")}, environ...)
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		g.t.Fatal(err)
	}
	return string(text)
}

func (g *garden) command(environ []string, sign string, args ...string) {
	g.t.Helper()
	g.search("tocsin "+args[0], g.output(environ, args...), sign)
}

func (g *garden) searchFile(path string, signs ...string) {
	g.t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		g.t.Fatal(err)
	}
	g.search(filepath.Base(path), string(data), signs...)
}

// startStore starts a Redis, and returns a way to read all that it holds.
func startStore(t *testing.T, password string) (server *redistest.Server, content func() string) {
	server = redistest.Start(t, redistest.Password(password))
	return server, func() string {
		var all strings.Builder
		for _, key := range server.Client.Keys(t.Context(), "*").Val() {
			fmt.Fprintln(&all, key, contentOf(t, server.Client, key))
		}
		return all.String()
	}
}

func contentOf(t *testing.T, client *redis.Client, key string) any {
	switch ctx, kind := t.Context(), client.Type(t.Context(), key).Val(); kind {
	case "string", "none":
		return client.Get(ctx, key).Val()
	case "hash":
		return client.HGetAll(ctx, key).Val()
	case "zset":
		return client.ZRange(ctx, key, 0, -1).Val()
	case "set":
		return client.SMembers(ctx, key).Val()
	default:
		t.Fatalf("%s is a %s, which the test cannot read", key, kind)
		return nil
	}
}
