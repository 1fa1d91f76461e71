package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	goredis "github.com/redis/go-redis/v9"
)

// pointersKey is a hash from each reader to its namespace. Being one key, it is
// read and written in one step even in a Cluster, so replicas cannot disagree.
const pointersKey = "tocsin:namespaces"

// A home is the namespace in use.
type home struct {
	namespace string
	// others are those to which a minority of the readers point.
	others []string
}

// Follow ties the namespace to readers, which name what the job reads, such as
// each stream and group. On first use the store takes the namespace that any of
// them has used, else the configured one, and leaves a pointer to it from each.
// A job thus finds its deliveries as long as one reader outlasts each edit.
//
// Call it before any other method. It does no I/O.
func (s *Store) Follow(readers []string) {
	s.readers, s.follows = slices.Clone(readers), true
	s.home.Store(nil)
}

// Find fails unless an engine has used the namespace. It writes nothing, and after
// it no call leaves pointers. Told to follow no readers, it takes the only
// namespace that has a pointer, if there is just one.
func (s *Store) Find(ctx context.Context) error {
	if err := s.find(ctx); err != nil {
		return s.wrap(err)
	}
	return nil
}

func (s *Store) find(ctx context.Context) error {
	known, err := s.client.HVals(ctx, pointersKey).Result()
	if err != nil {
		return err
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	h := s.home.Load()
	if h == nil {
		if h, err = s.follow(ctx, false); err != nil {
			return err
		}
	}
	used, err := s.firstUsed(ctx, h.namespace)
	switch {
	case err != nil:
		return err
	case used != "":
	case s.follows && len(s.readers) == 0 && len(known) == 1:
		h = &home{namespace: known[0]}
	case len(known) > 0:
		return fmt.Errorf("no runner has used the namespace %q; those in use include %q", h.namespace, known)
	default:
		return errors.New("no runner has used this namespace; check the server, the database and the namespace")
	}
	s.home.Store(h)
	return nil
}

// settle returns the home, which the first call that reaches Redis decides.
func (s *Store) settle(ctx context.Context) (*home, error) {
	if h := s.home.Load(); h != nil {
		return h, nil
	}
	h, err := s.follow(ctx, true)
	if err != nil {
		return nil, err
	}
	s.home.CompareAndSwap(nil, h)
	return s.home.Load(), nil
}

func (s *Store) follow(ctx context.Context, leavePointers bool) (*home, error) {
	// A namespace is named after a reader, so it can be found even if the pointers
	// are gone, as when Redis lost its data under a running engine.
	fallback, err := s.firstUsed(ctx, append([]string{s.fallback}, s.readers...)...)
	if err != nil {
		return nil, err
	}
	if fallback == "" {
		fallback = s.fallback
	}
	args := []any{leavePointers, fallback}
	for _, reader := range s.readers {
		args = append(args, reader)
	}
	found, err := s.client.Eval(ctx, followLua, []string{pointersKey}, args...).StringSlice()
	if err != nil {
		return nil, err
	}
	return &home{namespace: found[0], others: found[1:]}, nil
}

// firstUsed returns the first of the namespaces that has been written to, if any.
func (s *Store) firstUsed(ctx context.Context, namespaces ...string) (string, error) {
	pipe, exists := s.client.Pipeline(), make([]*goredis.IntCmd, len(namespaces))
	for i, namespace := range namespaces {
		exists[i] = pipe.Exists(ctx, fullKey(namespace, metaKey))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return "", err
	}
	if i := slices.IndexFunc(exists, func(c *goredis.IntCmd) bool { return c.Val() > 0 }); i >= 0 {
		return namespaces[i], nil
	}
	return "", nil
}
