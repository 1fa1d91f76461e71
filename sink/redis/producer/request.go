package producer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// A NotificationType decides what a notification's Data holds.
type NotificationType string

// The types of notification.
const (
	DeviceRegistration NotificationType = "DeviceRegistration" // when the device was first seen
	DeviceInform       NotificationType = "DeviceInform"       // its last Inform message
	Custom             NotificationType = "Custom"             // the fields that the request names
)

// A Field is a property of a device that a [Custom] notification can carry.
type Field string

// The fields that a request may name.
const (
	BehindNAT          Field = "customparams.SYSTEM.BEHIND_NAT"
	CNRMode            Field = "customparams.SYSTEM.CNR_MODE"
	LastInform         Field = "customparams.SYSTEM.LAST_INFORM"
	LastSessionMethods Field = "customparams.SYSTEM.LAST_SESSION_METHODS"
	LastRetryCount     Field = "customparams.SYSTEM.LAST_RETRY_COUNT"
	STUNSupported      Field = "customparams.SYSTEM.STUN_SUPPORTED"
	XMPPSupported      Field = "customparams.SYSTEM.XMPP_SUPPORTED"
	DataModel          Field = "datamodel"
	Events             Field = "events"
	FirstSeen          Field = "firstseen"
	Hardware           Field = "hw"
	IP                 Field = "ip"
	LastSeen           Field = "lastseen"
	Location           Field = "location"
	MAC                Field = "mac"
	Model              Field = "model"
	Software           Field = "sw"
	Vendor             Field = "vendor"
)

func knownFields() []Field {
	return []Field{
		BehindNAT, CNRMode, LastInform, LastSessionMethods, LastRetryCount, STUNSupported, XMPPSupported,
		DataModel, Events, FirstSeen, Hardware, IP, LastSeen, Location, MAC, Model, Software, Vendor,
	}
}

// A Request is the input of the SendNotification scenario.
type Request struct {
	Type NotificationType `json:"notification_type" yaml:"notification_type" validate:"required,oneof=DeviceRegistration DeviceInform Custom"`
	// CustomFields is required for [Custom], and not used by the other types.
	CustomFields []Field `json:"custom_fields,omitempty" yaml:"custom_fields,omitempty"`
}

// ParseRequest reads and checks input such as
//
//	{"notification_type": "Custom", "custom_fields": ["lastseen", "events"]}
func ParseRequest(input []byte) (Request, error) {
	root, err := document.Parse("input", input)
	if err != nil {
		return Request{}, err
	}
	var r Request
	decodeErr := document.Decode(root, &r)
	if err := document.Join(decodeErr, root.Locate(r.check())); err != nil {
		return Request{}, err
	}
	return r, nil
}

func (r Request) check() error {
	errs := []error{check.Struct(r)}
	if r.Type == Custom && len(r.CustomFields) == 0 {
		errs = append(errs, check.Fieldf("custom_fields", "is required for a Custom notification"))
	}
	for i, field := range r.CustomFields {
		if !slices.Contains(knownFields(), field) {
			errs = append(errs, check.Fieldf(fmt.Sprintf("custom_fields[%d]", i), "%q is not a device field%s", field, fieldHint(field)))
		}
	}
	return errors.Join(errs...)
}

func fieldHint(unknown Field) string {
	var names []string
	for _, field := range knownFields() {
		names = append(names, string(field))
	}
	return cmp.Or(check.Suggest(string(unknown), slices.Values(names)), "; use one of "+strings.Join(names, ", "))
}
