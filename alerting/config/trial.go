package config

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/source"
)

// trialTime is how long after it opens a source's failure is blamed on the reload that brought it.
const trialTime = time.Minute

// A trial keeps a source that a reload has brought from stopping the engine, and
// with it the sources that were well. A nil trial does nothing.
type trial struct {
	name string
	// before makes the job that ran until that reload.
	before *recipe
	// alarm has room for one signal, which says that some trial has failed.
	alarm chan<- struct{}

	since   atomic.Pointer[time.Time]
	failure atomic.Pointer[error]
}

// applying marks the context of a reload, which an error refuses and so needs no catching.
type applying struct{}

func (t *trial) opened() {
	if t != nil {
		t.since.CompareAndSwap(nil, new(time.Now()))
	}
}

// catch reports whether the reload is to be taken back for err.
func (t *trial) catch(err error) bool {
	if t == nil {
		return false
	}
	if since := t.since.Load(); since != nil && time.Since(*since) > trialTime && t.failure.Load() == nil {
		return false
	}
	if t.failure.CompareAndSwap(nil, new(fmt.Errorf("the source %s has failed: %w", t.name, err))) {
		select {
		case t.alarm <- struct{}{}:
		default:
		}
	}
	return true
}

// judge returns err, no longer fatal if it is caught.
func (t *trial) judge(err error) error {
	if err != nil && source.IsFatal(err) && t.catch(err) {
		return errors.New(err.Error())
	}
	return err
}

func (j *Job) noteTrial(source string, t *trial) {
	if t != nil {
		j.trials[source] = t
	}
}

// failedTrial returns one of the job's trials that has failed, and why, if any has.
func (j *Job) failedTrial() (*trial, error) {
	for _, t := range j.trials {
		if err := t.failure.Load(); err != nil {
			return t, *err
		}
	}
	return nil, nil
}
