package cassandra

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/tlsconf"
)

// TLS names a CAFile, a client's CertFile and KeyFile, and the ServerName to expect.
type TLS = tlsconf.Client

// A Layout is the way in which a table holds its messages.
type Layout string

const (
	// Columns has a row for each message, and a named column for each property.
	Columns Layout = "columns"
	// Cells has a partition for each message, and a row of key, column1 and value for
	// each property. It is how CQL shows a column family that was made over Thrift.
	Cells Layout = "cells"
)

// Config describes a [Source].
type Config struct {
	// Hosts are the nodes to contact first, as "host" or "host:port".
	Hosts []string `yaml:"hosts,omitempty" validate:"required,min=1,dive,required"`
	// Port is for the hosts that name none, and for the nodes that they reveal.
	Port int `yaml:"port,omitempty" validate:"omitempty,gte=1,lte=65535" file:"positive"`
	// Keyspace is BAM_UTIL_KS by default.
	Keyspace string `yaml:"keyspace,omitempty"`
	// Table is bam_notification_messages by default.
	Table string `yaml:"table,omitempty"`
	// Period is the pause between one scan of the table and the next; 5s by default.
	Period time.Duration `yaml:"period,omitempty" validate:"omitempty,gte=10ms,lte=24h" file:"positive"`
	// Layout is by default told from the table's columns.
	Layout Layout `yaml:"layout,omitempty" validate:"omitempty,oneof=columns cells"`
	// PageSize is the most rows that are fetched at a time; 1000 by default. Large rows come in fewer.
	PageSize int `yaml:"page_size,omitempty" validate:"omitempty,gte=1,lte=100000" file:"positive"`

	Username string `yaml:"username,omitempty" validate:"required_with=Password"`
	Password string `yaml:"password,omitempty"`
	// TLS, if set, encrypts the connections.
	TLS *TLS `yaml:"tls,omitempty"`
	// Consistency is for reads and deletes alike; "quorum" by default.
	// Below a quorum, a deleted row may be read again.
	Consistency string `yaml:"consistency,omitempty" validate:"omitempty,oneof=one two three quorum all local_one local_quorum each_quorum"`

	// Streams are those that a row may name. Any other makes it a dead letter.
	Streams []Stream `yaml:"streams,omitempty" validate:"required,min=1,dive"`
}

// A Stream is where the rows go whose streamId is "name:version".
type Stream struct {
	Name string `yaml:"name,omitempty" validate:"required"`
	// Version is 1.0.0 by default.
	Version string `yaml:"version,omitempty"`
	// Fields pick the payload's columns and convert them. With none, it has them all, as they are.
	Fields []Field `yaml:"fields,omitempty" validate:"dive"`
}

// A Field is a property of a stream's events, read from the column of the same name.
type Field struct {
	Name string `yaml:"name,omitempty" validate:"required"`
	// Type is string (the default), int, long, float, double or bool, in any letter case.
	Type string `yaml:"type,omitempty"`
}

// New returns a source. It does not connect.
func New(cfg Config) (*Source, error) {
	cfg.Hosts = slices.Clone(cfg.Hosts)
	cfg.Port = cmp.Or(cfg.Port, 9042)
	cfg.Keyspace = cmp.Or(cfg.Keyspace, "BAM_UTIL_KS")
	cfg.Table = cmp.Or(cfg.Table, "bam_notification_messages")
	cfg.Period = cmp.Or(cfg.Period, 5*time.Second)
	cfg.PageSize = cmp.Or(cfg.PageSize, 1000)
	cfg.Consistency = strings.ToLower(cmp.Or(cfg.Consistency, gocql.Quorum.String()))
	streams, err := define(cfg.Streams)
	if err := errors.Join(check.Struct(cfg), err); err != nil {
		return nil, err
	}
	return &Source{cfg: cfg, streams: streams, link: link{cfg: cfg}}, nil
}

func define(streams []Stream) (definitions, error) {
	defined := definitions{}
	var errs []error
	for i, stream := range streams {
		id := stream.Name + ":" + cmp.Or(stream.Version, "1.0.0")
		if _, ok := defined[id]; ok {
			errs = append(errs, check.Fieldf(fmt.Sprintf("streams[%d]", i), "defines %s a second time", id))
		}
		var fields []Field
		for j, field := range stream.Fields {
			place := fmt.Sprintf("streams[%d].fields[%d]", i, j)
			field.Type = strings.ToLower(cmp.Or(field.Type, "string"))
			if _, err := appendAs(nil, field.Type, ""); errors.Is(err, errNoSuchType) {
				errs = append(errs, check.Fieldf(place+".type", "is %q, want string, int, long, float, double or bool", field.Type))
			}
			if slices.ContainsFunc(fields, func(f Field) bool { return f.Name == field.Name }) {
				errs = append(errs, check.Fieldf(place+".name", "names %q a second time", field.Name))
			}
			fields = append(fields, field)
		}
		defined[id] = fields
	}
	return defined, errors.Join(errs...)
}
