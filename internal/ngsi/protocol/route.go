package protocol

import (
	"strings"

	"github.com/tocsin/tocsin/internal/ngsi"
)

// The paths that providers are asked to notify.
const (
	notifyPathV1 = "/ngsi10/notifyContext"
	notifyPathV2 = "/v2/notify"
	notifyPathLD = "/ngsi-ld/v1/notify"
)

// NotifyPath returns where notifications of a version are taken.
func NotifyPath(version ngsi.Version) string {
	switch version {
	case ngsi.V2:
		return notifyPathV2
	case ngsi.LD:
		return notifyPathLD
	default:
		return notifyPathV1
	}
}

// A Route is what a path is for.
type Route struct {
	version ngsi.Version
	notify  bool
	v1      operation
}

// Notifies reports whether r takes notifications.
func (r Route) Notifies() bool { return r.notify }

// RouteOf reports false for a path that is no operation of NGSI.
func RouteOf(path string) (Route, bool) {
	switch path = strings.TrimSuffix(path, "/"); path {
	case "/v2/op/update":
		return Route{version: ngsi.V2}, true
	case notifyPathV2, "/v2/op/notify":
		return Route{version: ngsi.V2, notify: true}, true
	case notifyPathLD:
		return Route{version: ngsi.LD, notify: true}, true
	}
	prefix, name, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	op, ok := operationNamed(name)
	return Route{version: ngsi.V1, notify: name == "notifyContext", v1: op}, ok && (prefix == "v1" || prefix == "ngsi10" || prefix == "NGSI10")
}
