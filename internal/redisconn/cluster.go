package redisconn

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// oneAttempt is the hook that makes a Cluster's client as plain as the others. Whatever
// MaxRetries says, that client resends a command whose reply was lost, and with it all
// of its pipeline, as often as it would follow a redirection.
type oneAttempt struct{ cluster *redis.ClusterClient }

// An unrepeatable command is still redirected, since a node that does so has not run it.
type unrepeatable struct{ redis.Cmder }

func (unrepeatable) NoRetry() bool { return true }

func (oneAttempt) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h oneAttempt) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return h.notice(ctx, next(ctx, unrepeatable{cmd})) }
}

func (h oneAttempt) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		marked := make([]redis.Cmder, len(cmds))
		for i, cmd := range cmds {
			marked[i] = unrepeatable{cmd}
		}
		return h.notice(ctx, next(ctx, marked))
	}
}

// notice asks who serves which slot once a node is out of reach. After a command that
// it may not resend, the client would go on calling a dead master for up to a minute.
func (h oneAttempt) notice(ctx context.Context, err error) error {
	if _, answered := errors.AsType[redis.Error](err); err != nil && !answered && ctx.Err() == nil {
		h.cluster.ReloadState(ctx)
	}
	return err
}
