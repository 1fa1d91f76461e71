package main

import (
	"context"
	"encoding/json"
	"io"
	"strconv"

	"github.com/tocsin/tocsin/source"
)

type order struct {
	ID       int    `json:"id"`
	Customer string `json:"customer"`
	Total    int    `json:"total"`
}

// An outbox is a source over the rows that the shop has yet to announce.
type outbox struct {
	rows          []order
	read, settled int
}

func (o *outbox) Read(_ context.Context, dst []source.Message) (int, error) {
	if o.read == len(o.rows) {
		return 0, io.EOF // a live table would wait for a row here
	}
	row := o.rows[o.read]
	data, err := json.Marshal(row)
	dst[0], o.read = source.Message{ID: strconv.Itoa(row.ID), Data: data, Err: err}, o.read+1
	return 1, nil
}

func (o *outbox) Ack(_ context.Context, done []source.Result) error {
	for _, result := range done {
		if result.Err == nil {
			o.settled++ // and would delete the row here
		}
	}
	return nil
}
