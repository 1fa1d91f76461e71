package redistest

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/tocsin/tocsin/internal/redisconn"
)

const (
	clusterNodes = 3
	clusterSlots = 16384
)

// A Cluster is three masters that share the slots. A test that needs one is skipped before Redis 7.
type Cluster struct {
	Nodes []*Server
	// Client is closed when the test ends.
	Client *redis.ClusterClient
}

// StartCluster returns once every node serves its slots and knows the others'.
func StartCluster(t testing.TB, options ...Option) *Cluster {
	t.Helper()
	ctx, c := context.Background(), &Cluster{}
	probe := Start(t, options...)
	if !probe.AtLeast(7) {
		t.Skip("needs Redis 7, to choose the port of the cluster's bus")
	}
	probe.Stop()
	options = append(slices.Clip(options), func(s *Server) { s.cluster = true })
	for i := range clusterNodes {
		node := Start(t, options...)
		must(t, node.Client.Do(ctx, "cluster", "set-config-epoch", i+1).Err())
		must(t, node.Client.Do(ctx, "cluster", "addslotsrange", i*clusterSlots/clusterNodes, (i+1)*clusterSlots/clusterNodes-1).Err())
		for _, other := range c.Nodes {
			must(t, node.Client.Do(ctx, "cluster", "meet", loopback, other.port, other.busPort).Err())
		}
		c.Nodes = append(c.Nodes, node)
	}
	for _, node := range c.Nodes {
		Eventually(t, "the cluster to form", func() bool {
			return strings.Contains(node.Client.ClusterInfo(ctx).Val(), "cluster_state:ok")
		})
	}
	cfg := c.Config()
	c.Client = redis.NewClusterClient(&redis.ClusterOptions{Addrs: cfg.Addresses, Password: cfg.Password, Protocol: 2})
	t.Cleanup(func() { _ = c.Client.Close() })
	return c
}

// Config says how to reach the cluster.
func (c *Cluster) Config() redisconn.Config {
	cfg := redisconn.Config{Cluster: true, Password: c.Nodes[0].password}
	for _, node := range c.Nodes {
		cfg.Addresses = append(cfg.Addresses, node.Addr)
	}
	return cfg
}

// Migrate moves key's slot to the next node, as resharding does. It calls midway
// when the key has moved and the slot has not, which is when clients are told to ASK.
func (c *Cluster) Migrate(key string, midway func()) {
	t, ctx := c.Nodes[0].t, context.Background()
	t.Helper()
	owner := c.owner(key)
	from, to := c.Nodes[owner], c.Nodes[(owner+1)%len(c.Nodes)]
	slot := from.Client.ClusterKeySlot(ctx, key).Val()
	fromID, toID := from.Client.ClusterMyID(ctx).Val(), to.Client.ClusterMyID(ctx).Val()

	must(t, to.Client.Do(ctx, "cluster", "setslot", slot, "importing", fromID).Err())
	must(t, from.Client.Do(ctx, "cluster", "setslot", slot, "migrating", toID).Err())
	must(t, from.Client.Migrate(ctx, loopback, to.port, key, 0, patience).Err())
	midway()
	for _, node := range []*Server{to, from} {
		must(t, node.Client.Do(ctx, "cluster", "setslot", slot, "node", toID).Err())
	}
}

// Failover gives the node that holds key a replica, kills the node, and returns once the replica serves its slots.
func (c *Cluster) Failover(key string) {
	t, ctx := c.Nodes[0].t, context.Background()
	t.Helper()
	owner := c.owner(key)
	master := c.Nodes[owner]
	heir := Start(t, Binary(master.binary), func(s *Server) { s.cluster = true })
	must(t, master.Client.ConfigSet(ctx, "repl-diskless-sync-delay", "0").Err())
	for _, node := range c.Nodes {
		must(t, heir.Client.Do(ctx, "cluster", "meet", loopback, node.port, node.busPort).Err())
	}
	Eventually(t, "the replica to know its master", func() bool {
		return heir.Client.ClusterReplicate(ctx, master.Client.ClusterMyID(ctx).Val()).Err() == nil
	})
	Eventually(t, "the replica to catch up, and be known to all", func() bool {
		stranger := func(n *Server) bool { return !strings.Contains(n.Client.ClusterNodes(ctx).Val(), " slave ") }
		return strings.Contains(heir.Client.Info(ctx, "replication").Val(), "master_link_status:up") &&
			strings.Contains(heir.Client.ClusterInfo(ctx).Val(), "cluster_state:ok") && !slices.ContainsFunc(c.Nodes, stranger)
	})
	master.Stop()
	must(t, heir.Client.Do(ctx, "cluster", "failover", "takeover").Err())
	c.Nodes[owner] = heir
	Eventually(t, "the replica to take over", func() bool {
		return !slices.ContainsFunc(c.Nodes, func(n *Server) bool {
			err := n.Client.Exists(ctx, key).Err()
			return err != nil && (n == heir || !strings.HasSuffix(err.Error(), heir.Addr))
		})
	})
}

func (c *Cluster) owner(key string) int {
	t := c.Nodes[0].t
	t.Helper()
	owner := slices.IndexFunc(c.Nodes, func(n *Server) bool { return n.Client.Exists(context.Background(), key).Val() == 1 })
	if owner < 0 {
		t.Fatalf("no node holds %q", key)
	}
	return owner
}
