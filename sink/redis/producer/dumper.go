package producer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink/redis"
)

// An Action is what was done to a record.
type Action string

// The actions that a [DumperConfig] can switch on.
const (
	Create Action = "CREATE"
	Read   Action = "READ"
	Update Action = "UPDATE"
	Delete Action = "DELETE"
)

const actionKey = "action"

// A Dumper records what a storage service does, as entries such as
//
//	dbservice_data {"action":"DELETE","id":"CPE1234","ts":1720886400}
type Dumper struct {
	switches     map[Action]bool
	timestampKey string
	out          *redis.Sink // nil if every action is off
}

// NewDumper checks cfg. It does not connect.
func NewDumper(cfg DumperConfig) (*Dumper, error) {
	cfg = cfg.withDefaults()
	d, err := &Dumper{switches: cfg.switches(), timestampKey: cfg.TimestampKey}, cfg.check()
	if err != nil {
		return nil, fmt.Errorf("stream dumping: %w", err)
	}
	if cfg.anyOn() {
		d.out, err = redis.New(redis.Config{
			Connection: cfg.Connection, Stream: cfg.StreamName, MaxLength: cfg.StreamLength, Field: cfg.ResultKey,
		})
		if err != nil {
			return nil, fmt.Errorf("stream dumping: %w", err)
		}
	}
	return d, nil
}

// Dump adds an entry with the action, record's members and the time, unless the action
// is switched off. The record is anything that [json.Marshal] makes an object of. It is
// refused if it has a member of its own named "action" or as the timestamp is.
func (d *Dumper) Dump(ctx context.Context, action Action, record any) error {
	on, known := d.switches[action]
	if !known {
		return fmt.Errorf("stream dumping: the action %q is not one of CREATE, READ, UPDATE, DELETE", action)
	}
	if !on {
		return nil
	}
	result, err := d.result(action, record)
	if err != nil {
		return fmt.Errorf("stream dumping: %w", err)
	}
	return add(ctx, d.out, result)
}

func (d *Dumper) result(action Action, record any) ([]byte, error) {
	text, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	object, err := event.OfJSON(string(text))
	if err != nil {
		return nil, fmt.Errorf("the record: %w", err)
	}
	if object.Kind() != event.Object {
		return nil, errors.New("the record is not a JSON object")
	}
	result := event.AppendQuoted([]byte(`{"`+actionKey+`":`), string(action))
	appendKey := func(name string) []byte { return append(event.AppendQuoted(append(result, ','), name), ':') }
	for name, value := range object.Members() {
		if name == actionKey || name == d.timestampKey {
			return nil, fmt.Errorf("the record has a member %q, which the entry needs for itself", name)
		}
		result = value.AppendJSON(appendKey(name))
	}
	return append(strconv.AppendInt(appendKey(d.timestampKey), time.Now().Unix(), 10), '}'), nil
}

// Close drops the connection.
func (d *Dumper) Close() error {
	if d.out == nil {
		return nil
	}
	return d.out.Close()
}
