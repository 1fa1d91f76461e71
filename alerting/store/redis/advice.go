package redis

import (
	"context"
	"fmt"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/alerting/store"
)

var _ store.Advisor = (*Store)(nil)

// Warnings implements [store.Advisor]. It says nothing of a server that is down or
// keeps its settings to itself, as hosted ones do.
func (s *Store) Warnings(ctx context.Context) (warnings []string) {
	server := goredis.Cmdable(s.client)
	if cluster, ok := s.client.(*goredis.ClusterClient); ok {
		master, err := cluster.MasterForKey(ctx, s.prefix)
		if err != nil {
			return nil
		}
		server = master
	}
	// Redis 6.2 takes one pattern at a time.
	settings, err := server.ConfigGet(ctx, "*").Result()
	if err != nil {
		return nil
	}
	warn := func(risk, remedy string) {
		warnings = append(warnings, fmt.Sprintf("The store %s %s: %s.", s.name, risk, remedy))
	}

	if policy := settings["maxmemory-policy"]; settings["maxmemory"] != "0" {
		const remedy = "set maxmemory-policy to noeviction"
		if strings.HasPrefix(policy, "allkeys-") {
			warn("loses waiting deliveries when memory is short, under the policy "+policy, remedy)
		} else if strings.HasPrefix(policy, "volatile-") {
			warn("forgets seen keys when memory is short, under the policy "+policy, remedy)
		}
	}
	if settings["appendonly"] == "no" {
		const remedy = "set appendonly to yes"
		if settings["save"] == "" {
			warn("loses everything when Redis restarts, as it does not persist", remedy)
		} else {
			warn("loses all since the last snapshot if Redis crashes", remedy)
		}
	}
	return warnings
}
