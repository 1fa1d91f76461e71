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
	h, err := s.settle(ctx)
	if err != nil {
		return nil
	}
	warn := func(risk, remedy string) {
		warnings = append(warnings, fmt.Sprintf("The store %s %s: %s.", s, risk, remedy))
	}
	for _, other := range h.others {
		warn(fmt.Sprintf("does not deliver what waits in the namespace %q, which some of this job's streams have used", other),
			"empty that one by running the job with it, then delete its fields from the hash "+pointersKey)
	}

	server := goredis.Cmdable(s.client)
	if cluster, ok := s.client.(*goredis.ClusterClient); ok {
		master, err := cluster.MasterForKey(ctx, fullKey(h.namespace, metaKey))
		if err != nil {
			return warnings
		}
		server = master
	}
	// Redis 6.2 takes one pattern at a time.
	settings, err := server.ConfigGet(ctx, "*").Result()
	if err != nil {
		return warnings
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
