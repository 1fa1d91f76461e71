package mysql

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tocsin/tocsin/source"
)

const (
	// saveEvery spaces the saves, and so bounds what a crash has handed out again.
	saveEvery   = 100 * time.Millisecond
	saveTimeout = 5 * time.Second
)

// A feed adds messages and marks to out until ctx ends or it fails. After a failure it
// is called again with the same outbox, and goes on from [outbox.marked].
type feed func(ctx context.Context, out *outbox) error

// A session is one pass over the changes, from a saved position on.
type session struct {
	state source.State
	feed  feed
	out   *outbox
	// opened lasts for as long as the engine reads, and life until then or until stop.
	opened, life context.Context
	cancel       context.CancelFunc
	workers      sync.WaitGroup

	// Only Read uses these.
	failed    chan error // nil while the feed is not running
	abandoned bool       // a message was refused, and the engine has been told

	saving sync.Mutex
	saved  []byte
}

// read starts the feed whenever it is not running, so that the engine paces the retries.
func (s *session) read(ctx context.Context, dst []source.Message) (int, error) {
	for {
		if _, s.abandoned = s.out.progress(); s.abandoned {
			return 0, errRefused
		}
		if n := s.out.take(dst); n > 0 {
			return n, nil
		}
		if s.failed == nil {
			s.startFeed()
		}
		select {
		case <-s.out.filled:
		case err := <-s.failed:
			s.failed = nil
			return s.out.take(dst), err
		case <-ctx.Done():
			if s.opened.Err() != nil { // the engine waits for Read, but not for keepSaving
				s.saveOrWarn()
			}
			return 0, ctx.Err()
		}
	}
}

func (s *session) startFeed() {
	failed := make(chan error, 1)
	s.failed = failed
	s.workers.Go(func() {
		err := s.feed(s.life, s.out)
		if s.life.Err() != nil {
			err = s.life.Err() // the cause of whatever the broken connection reported
		}
		failed <- err
	})
}

// keepSaving saves the safe position as it advances, and once more at the end.
func (s *session) keepSaving() {
	for s.life.Err() == nil {
		select {
		case <-s.out.advanced:
		case <-s.life.Done():
		}
		s.saveOrWarn()
		select {
		case <-time.After(saveEvery):
		case <-s.life.Done():
		}
	}
	s.saveOrWarn()
}

func (s *session) saveOrWarn() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.life), saveTimeout)
	defer cancel()
	if err := s.save(ctx); err != nil {
		s.state.Log.Warn("cannot save the position; a restart would repeat changes", "error", err)
		s.out.advanced.raise()
	}
}

func (s *session) save(ctx context.Context) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	safe, _ := s.out.progress()
	data, err := safe.encode()
	if err != nil || bytes.Equal(data, s.saved) {
		return err
	}
	if err := s.state.Position.Save(ctx, data); err != nil {
		return fmt.Errorf("mysql: save the position: %w", err)
	}
	s.saved = data
	return nil
}

func (s *session) hasSaved(data []byte) bool {
	s.saving.Lock()
	defer s.saving.Unlock()
	return bytes.Equal(data, s.saved)
}

func (s *session) stop() {
	s.cancel()
	s.workers.Wait()
}
