package producer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tocsin/tocsin/sink/redis"
)

// NotifierConfig describes a [Notifier].
type NotifierConfig struct {
	Connection `yaml:",inline"`

	// Stream is the stream's key; notifications by default.
	Stream string `yaml:"stream,omitempty"`
	// MaxLength caps the stream by removing its oldest entries. Zero is no cap.
	MaxLength int64 `yaml:"max_length,omitempty"`
}

// A Device is what is known of the device that a notification is about.
type Device struct {
	// SerialNumber is required.
	SerialNumber string
	// FirstSeen is required for [DeviceRegistration].
	FirstSeen time.Time
	// LastInform holds the parameters of the last Inform message, for [DeviceInform].
	LastInform map[string]string
	// Fields holds the values that [Custom] picks from. One that is missing is sent as
	// null, except that the two fields above stand in for those of the same names.
	Fields map[Field]any
}

// A Notifier publishes notifications about devices, as entries such as
//
//	notification {"Data":{"mac":"00:00:5e:00:53:01"},"NotificationType":"Custom","SerialNumber":"CPE1","Timestamp":1755792960.138248}
type Notifier struct {
	out *redis.Sink
}

// NewNotifier checks cfg. It does not connect.
func NewNotifier(cfg NotifierConfig) (*Notifier, error) {
	out, err := redis.New(redis.Config{
		Connection: cfg.Connection,
		Stream:     cmp.Or(cfg.Stream, "notifications"),
		MaxLength:  cfg.MaxLength,
		Field:      "notification",
	})
	if err != nil {
		return nil, err
	}
	return &Notifier{out}, nil
}

// message is a notification as the stream holds it.
type message struct {
	Data             map[string]any
	NotificationType NotificationType
	SerialNumber     string
	Timestamp        float64
}

// Send checks r and device, and publishes one notification stamped with the present time.
func (n *Notifier) Send(ctx context.Context, r Request, device Device) error {
	if err := errors.Join(r.check(), device.check(r.Type)); err != nil {
		return fmt.Errorf("notification: %w", err)
	}
	body, err := json.Marshal(message{
		Data:             device.data(r),
		NotificationType: r.Type,
		SerialNumber:     device.SerialNumber,
		Timestamp:        float64(time.Now().UnixMicro()) / 1e6,
	})
	if err != nil {
		return fmt.Errorf("notification: %w", err)
	}
	return add(ctx, n.out, body)
}

// Close drops the connection.
func (n *Notifier) Close() error { return n.out.Close() }

func (d Device) check(kind NotificationType) error {
	var errs []error
	if d.SerialNumber == "" {
		errs = append(errs, errors.New("the device has no SerialNumber"))
	}
	if kind == DeviceRegistration && d.FirstSeen.IsZero() {
		errs = append(errs, errors.New("the device has no FirstSeen, which DeviceRegistration reports"))
	}
	return errors.Join(errs...)
}

func (d Device) data(r Request) map[string]any {
	switch r.Type {
	case DeviceRegistration:
		return map[string]any{"DeviceRegistrationTime": d.FirstSeen.Unix()}
	case DeviceInform:
		return map[string]any{"LastInform": d.LastInform}
	default:
		data := make(map[string]any, len(r.CustomFields))
		for _, field := range r.CustomFields {
			data[string(field)] = d.value(field)
		}
		return data
	}
}

func (d Device) value(field Field) any {
	value, ok := d.Fields[field]
	switch {
	case !ok && field == FirstSeen && !d.FirstSeen.IsZero():
		return d.FirstSeen.Unix()
	case !ok && field == LastInform:
		return d.LastInform
	default:
		return value
	}
}
