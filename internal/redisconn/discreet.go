package redisconn

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redact"
)

// quotesArguments is how a server that lacks a command starts to repeat it. If that is
// HELLO or AUTH, as behind a proxy or after rename-command, a password follows.
const quotesArguments = ", with args beginning with:"

func withoutArguments(message string) string {
	message, _, _ = strings.Cut(message, quotesArguments)
	return message
}

func shortened(err error) error {
	if err != nil && strings.Contains(err.Error(), quotesArguments) {
		return redact.Reword(err, withoutArguments(err.Error()))
	}
	return err
}

// discreet is the hook that keeps such a password out of errors.
type discreet struct{}

func (discreet) DialHook(next redis.DialHook) redis.DialHook {
	return next
}

func (discreet) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return shortened(next(ctx, cmd)) }
}

func (discreet) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := next(ctx, cmds)
		if err != nil {
			for _, cmd := range cmds {
				cmd.SetErr(shortened(cmd.Err()))
			}
		}
		return shortened(err)
	}
}
