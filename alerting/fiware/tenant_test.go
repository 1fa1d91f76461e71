package fiware

import (
	"strconv"
	"testing"
)

func TestTenantsAreBounded(t *testing.T) {
	s := &Service{tenants: map[tenantName]*tenant{}}
	nameOf := func(i int) tenantName { return tenantName{strconv.Itoa(i), defaultPath} }
	for i := range maxTenants {
		s.tenants[nameOf(i)] = &tenant{name: nameOf(i)}
		s.tenants[nameOf(i)].current.Store(&run{})
	}
	if s.hasRoomFor(nameOf(maxTenants)) {
		t.Error("there is room for a tenant past the limit")
	}
	if !s.hasRoomFor(nameOf(0)) {
		t.Error("a tenant cannot replace its configuration")
	}
	if s.tenants[nameOf(0)].current.Store(nil); !s.hasRoomFor(nameOf(maxTenants)) {
		t.Error("deleting a configuration makes no room")
	}
}
