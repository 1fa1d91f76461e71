package fiware

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tocsin/tocsin/alerting/store"
)

// A tenantName is exact: letter case counts, and /a/b is nothing to /a.
type tenantName struct{ Service, Path string }

const (
	defaultService = "default"
	defaultPath    = "/"
	// longestName is well above Orion's own limits.
	longestName = 1024
)

var defaultTenant = tenantName{defaultService, defaultPath}

// nameTenant takes the values of Fiware-Service and Fiware-ServicePath.
func nameTenant(service, path string) (tenantName, error) {
	n := tenantName{cmp.Or(service, defaultService), cmp.Or(path, defaultPath)}
	switch {
	case len(n.Service)+len(n.Path) > longestName:
		return n, errors.New("the tenant's service and path are too long")
	case strings.ContainsFunc(n.Service, isForeign):
		return n, errors.New("the tenant's service can hold only letters, digits and _")
	case n.Path[0] != '/' || strings.ContainsFunc(n.Path, func(r rune) bool { return r != '/' && isForeign(r) }):
		return n, errors.New("the tenant's path must start with / and can hold only letters, digits, _ and /")
	}
	return n, nil
}

// parseTenant undoes [tenantName.String].
func parseTenant(text string) (tenantName, error) {
	service, path, _ := strings.Cut(text, "/")
	return nameTenant(service, "/"+path)
}

func isForeign(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
}

func (n tenantName) String() string { return n.Service + n.Path }

// part gives the default tenant the store itself, as any other job has it.
func (n tenantName) part(whole store.Store) store.Store {
	if n == defaultTenant {
		return whole
	}
	return store.Scoped(whole, n.String())
}
