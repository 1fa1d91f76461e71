package redis

import (
	"context"
	_ "embed" // for the scripts
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/source"
)

var (
	//go:embed prelude.lua
	scriptPrelude string
	//go:embed audit.lua
	auditScript string
)

// findings are what audit.lua returns, and in part what its next run starts from.
type findings struct {
	// Lost is how many entries were trimmed unread: "exact", "at least" or "unknown".
	Lost      int    `redis:"lost"`
	Certainty string `redis:"certainty"`
	// Server is the run ID of the process whose count of read entries can be believed.
	Server string `redis:"server"`
	// Balanced says that this count has been seen to agree with the stream's own.
	Balanced bool `redis:"balanced"`
	// Witness is an entry that was unread. Where Redis keeps no count, only its going proves a loss.
	Witness string `redis:"witness"`
	// Anchor is the entry up to which the whole group has settled, and Digest tells it
	// from another with the same ID. Only a thorough audit looks for it.
	Anchor string `redis:"anchor"`
	Digest string `redis:"digest"`
}

// An audit compares the group's place with the stream. The keeper makes a thorough one
// each round, and the reader a quick one with any read that may jump over a gap.
type audit struct {
	cfg *Config

	mu     sync.Mutex
	latest findings
}

func (a *audit) run(ctx context.Context, c redis.UniversalClient, state source.State) error {
	cmd := a.command(ctx, true)
	if err := c.Process(ctx, cmd); err != nil {
		return err
	}
	return a.conclude(cmd, true, state)
}

func (a *audit) command(ctx context.Context, thorough bool) *redis.MapStringStringCmd {
	const streamArg = 3
	f := a.recall()
	cmd := redis.NewMapStringStringCmd(ctx, "eval", scriptPrelude+auditScript, 1, a.cfg.Stream,
		a.cfg.Group, thorough, f.Server, f.Witness, f.Balanced)
	cmd.SetFirstKeyPos(streamArg)
	return cmd
}

// conclude reports and remembers what cmd found.
func (a *audit) conclude(cmd *redis.MapStringStringCmd, thorough bool, state source.State) error {
	var f findings
	if err := cmd.Scan(&f); err != nil {
		return err
	}
	a.mu.Lock()
	previous := a.latest
	if !thorough {
		f.Anchor, f.Digest = previous.Anchor, previous.Digest
	}
	a.latest = f
	a.mu.Unlock()

	switch {
	case f.Lost > 0:
		state.Lost(f.Lost)
		state.Log.Warn("entries were trimmed from the Redis stream before they were read; raise its cap",
			a.cfg.attrs("lost", f.Lost, "count", f.Certainty)...)
	case f.Certainty == "unknown" && f.Server != previous.Server:
		state.Log.Info("the Redis stream was trimmed past the last entry read; the server cannot tell whether any were missed",
			a.cfg.attrs()...)
	}
	return nil
}

func (a *audit) recall() findings {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.latest
}

// restart forgets what held only for a group that is gone.
func (a *audit) restart() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.latest.Witness, a.latest.Balanced = "", false
}

func (c *Config) reportTrimmedPending(state source.State, lost int) {
	if lost > 0 {
		state.Lost(lost)
		state.Log.Warn("pending entries were trimmed from the Redis stream before they were settled", c.attrs("lost", lost)...)
	}
}
