package bloblang

import (
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

var functions = sync.OnceValue(func() map[string]routine {
	varying := func(run runner, params ...param) routine { return routine{varies: true, params: params, run: run} }
	all := map[string]routine{
		"deleted": varying(func(*site) (event.Value, error) { return nothing, errDeleted }),
		"throw":   varying(func(c *site) (event.Value, error) { return nothing, errors.New(c.arg(0)) }, param{"why", texts}),
		"json":    varying(jsonAt, param{"path", texts | omitted}),
		"content": varying(content),
		"uuid_v4": varying(uuid),
		"now": varying(func(c *site) (event.Value, error) {
			return c.timestamp(expr.Present(c.event).UTC(), time.RFC3339Nano), nil
		}),
	}
	for suffix, count := range unixUnits() {
		all["timestamp_unix"+suffix] = varying(func(c *site) (event.Value, error) { return event.OfInt(count(expr.Present(c.event))), nil })
	}
	return all
})

func jsonAt(c *site) (event.Value, error) {
	v := c.event.Get(event.Path{})
	if c.arg(0) == "" {
		return v, nil
	}
	path, err := keysOf(c.arg(0))
	if err == nil {
		v, err = c.lookUp(v, path)
	}
	return orNull(v), err
}

func content(c *site) (event.Value, error) {
	if v := c.event.Get(event.Path{}); v.Kind() == event.String {
		return v, nil
	}
	return event.OfString(c.event.Keep(c.event.Data())), nil
}

func uuid(*site) (event.Value, error) {
	var b [16]byte
	_, _ = rand.Read(b[:])                      // it never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80 // version 4, variant 1
	return event.OfString(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])), nil
}
