package redis

import (
	"context"
	_ "embed" // the scripts
	"errors"
	"fmt"
	"strconv"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/alerting/store"
)

// formatVersion is the VERSION of the prelude.
const formatVersion = 1

var (
	//go:embed lua/prelude.lua
	preludeLua string
	//go:embed lua/commit.lua
	commitLua string
	//go:embed lua/scan.lua
	scanLua string
	//go:embed lua/get.lua
	getLua string
	//go:embed lua/read.lua
	readLua string
	//go:embed lua/claim.lua
	claimLua string
	//go:embed lua/acquire.lua
	acquireLua string
	//go:embed lua/release.lua
	releaseLua string
	//go:embed lua/follow.lua
	followLua string
)

// scripts are all the calls that a store makes. Each checks the format version,
// so that an old replica stops as soon as a newer one changes it.
type scripts struct {
	commit, scan, get, read, claim, acquire, release *goredis.Script
}

func newScripts() scripts {
	script := func(body string) *goredis.Script { return goredis.NewScript(preludeLua + body) }
	return scripts{
		commit: script(commitLua), scan: script(scanLua), get: script(getLua), read: script(readLua),
		claim: script(claimLua), acquire: script(acquireLua), release: script(releaseLua),
	}
}

// run calls a script, with the namespace's own hash before the other keys.
func (s *Store) run(ctx context.Context, script *goredis.Script, keys []string, args ...any) *goredis.Cmd {
	h, err := s.settle(ctx)
	if err != nil {
		return goredis.NewCmdResult(nil, s.wrap(err))
	}
	full := append(make([]string, 0, 1+len(keys)), fullKey(h.namespace, metaKey))
	for _, key := range keys {
		full = append(full, fullKey(h.namespace, key))
	}
	cmd := script.Run(ctx, s.client, full, args...)
	if err := cmd.Err(); err != nil {
		cmd.SetErr(s.wrap(translate(err)))
	}
	return cmd
}

// translate turns a script's refusal into the error that the contract names.
func translate(err error) error {
	if _, ok := errors.AsType[goredis.Error](err); !ok {
		return err
	}
	switch code, detail, _ := strings.Cut(err.Error(), " "); code {
	case "TOCSIN_FENCED":
		return fmt.Errorf("lease %q: %w", detail, store.ErrFenced)
	case "TOCSIN_HELD":
		return fmt.Errorf("lease %q: %w", detail, store.ErrHeld)
	case "TOCSIN_DAMAGED":
		return fmt.Errorf("%w: %s", store.ErrDamaged, detail)
	case "TOCSIN_VERSION":
		found, err := strconv.ParseUint(detail, 10, 64)
		if err != nil {
			return fmt.Errorf("%w: its format version is %q", store.ErrDamaged, detail)
		}
		return &store.VersionError{What: "the namespace", Found: found, Known: formatVersion}
	default:
		return err
	}
}

func (s *Store) wrap(err error) error { return fmt.Errorf("store %s: %w", s, err) }
