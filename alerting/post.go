package alerting

import (
	"maps"
	"net/url"
	"slices"

	"github.com/tocsin/tocsin/source"
)

const leaderLease = "leader"

// A post is work done under one lease: reading some sources, and delivering what
// they cause from queues that belong to the lease.
//
// Replicas each hold a post of their own for the sources that they can share.
// One of them also holds the leader's, for the sources that need a single reader.
type post struct {
	lease string
	feeds []feed
	// adopts says that it takes over the queues that nobody holds. Where there is a
	// leader only it does, since those may have to keep their order.
	adopts bool
}

// A feed is a source and what the plan says of it.
type feed struct {
	name   string
	source source.Source // nil for a keeper's outbox, which each shift makes
	traits source.Traits
	meter  *sourceMeter
	// reader holds a token while the source is read. A Read that ignores its context
	// outlasts its shift, and the next must wait for it.
	reader chan struct{}
	reach
}

func (p *plan) addPosts(before *plan) {
	p.posts, p.feeds = p.divideWork(), map[string]feed{}
	for _, post := range p.posts {
		for i, f := range post.feeds {
			f.reader = make(chan struct{}, 1)
			if was, kept := before.feedWith(f.source); kept {
				f.reader = was.reader
			}
			post.feeds[i], p.feeds[f.name] = f, f
		}
	}
}

// feedWith finds a source under any name.
func (p *plan) feedWith(s source.Source) (feed, bool) {
	for _, f := range p.feeds {
		if s != nil && same(s, f.source) {
			return f, true
		}
	}
	return feed{}, false
}

func (p *plan) divideWork() []post {
	leader := post{lease: leaderLease, adopts: true}
	own := post{lease: "replica-" + url.PathEscape(p.cfg.Instance)}
	for _, name := range slices.Sorted(maps.Keys(p.cfg.Sources)) {
		own.feeds = append(own.feeds, p.feedOf(name))
	}
	if p.cfg.Statements != nil {
		f := feed{name: statementKeeper, meter: new(sourceMeter), reach: reachOf(p.results...)}
		f.ordered = true
		own.feeds = append(own.feeds, f)
	}
	if len(p.outputs) > 0 {
		own.feeds = append(own.feeds, feed{name: noiseKeeper, meter: new(sourceMeter), reach: reachOf(p.outputs...)})
	}
	// A destination with limits of its own is served from one post, or they would double.
	limited := map[*outlet]bool{}
	for before := -1; len(leader.feeds) > before; {
		before = len(leader.feeds)
		own.feeds = slices.DeleteFunc(own.feeds, func(f feed) bool {
			if p.cfg.Store.Shared() && !f.ordered && !f.traits.Sole && !slices.ContainsFunc(f.outlets, func(out *outlet) bool { return limited[out] }) {
				return false
			}
			for _, out := range f.outlets {
				limited[out] = out.limits.Rate > 0 || out.limits.Concurrency < defaultConcurrency
			}
			leader.feeds = append(leader.feeds, f)
			return true
		})
	}
	switch {
	case len(own.feeds) == 0 && (len(leader.feeds) > 0 || !p.cfg.Store.Shared()):
		return []post{leader}
	case len(leader.feeds) == 0:
		own.adopts = true
		return []post{own}
	default:
		return []post{leader, own}
	}
}

func (p *plan) feedOf(name string) feed {
	f := feed{name: name, source: p.cfg.Sources[name], meter: p.meters.sources.of(name)}
	if s, ok := f.source.(source.Describer); ok {
		f.traits = s.Traits()
	}
	var streams []*stream
	for _, name := range p.streamsFedBy(name) {
		streams = append(streams, p.streams[name])
	}
	f.reach = reachOf(streams...)
	f.ordered = f.ordered || f.traits.Ordered
	return f
}

// streamsFedBy names the streams that a source may put messages in.
func (p *plan) streamsFedBy(name string) []string {
	names := append([]string{name}, streamsOf(p.cfg.Sources[name])...)
	for _, s := range p.routed {
		names = append(names, s.name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
