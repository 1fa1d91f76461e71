package fiware

import (
	"encoding/json"
	"log/slog"
	"regexp"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/memory"
)

// FuzzTenantName holds names to Cepheus' grammar, and to a text that tells them apart.
func FuzzTenantName(f *testing.F) {
	f.Add("", "")
	f.Add("city_1", "/north//a/")
	f.Add("a/b", "/#")
	services, paths := regexp.MustCompile(`^\w*$`), regexp.MustCompile(`^(/[\w/]*)?$`)
	f.Fuzz(func(t *testing.T, service, path string) {
		name, err := nameTenant(service, path)
		if valid := services.MatchString(service) && paths.MatchString(path) && len(name.String()) <= longestName; valid != (err == nil) {
			t.Fatalf("got %q and %v", name, err)
		}
		if again, _ := parseTenant(name.String()); err == nil && again != name {
			t.Errorf("%+v is read back as %+v", name, again)
		}
	})
}

// FuzzRecord takes its input as what the store holds of a tenant.
func FuzzRecord(f *testing.F) {
	rs := newRecords(Config{Store: memory.New(), Key: strings.Repeat("k", 16), Logger: slog.New(slog.DiscardHandler)})
	const head = `{"Tenant":{"Service":"a","Path":"/"},"Revision":"r","Origin":"posted",`
	f.Add([]byte(head + `"Plain":{"in":[]}}`))
	f.Add([]byte(head + `"Sealed":"AAAA"}`))
	f.Add([]byte(`{"Tenant":{"Service":"a/"},"Revision":"r","Origin":"deleted"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var claimed record
		_ = json.Unmarshal(data, &claimed) // or few inputs would get past their ID
		r, ok := rs.decode(store.Record{ID: idOf(claimed.Tenant), Data: data})
		if !ok {
			return
		}
		if name, err := parseTenant(r.Tenant.String()); err != nil || name != r.Tenant {
			t.Errorf("got the tenant %+v", r.Tenant)
		}
		if doc, err := rs.open(r); err == nil && (r.Sealed != nil || doc == nil) {
			t.Errorf("opened %+v as %v", r, doc)
		}
	})
}

func TestARecordOfAnUnknownOriginIsNotTakenForTheFile(t *testing.T) {
	rs := newRecords(Config{Store: memory.New(), Logger: slog.New(slog.DiscardHandler)})
	for from, want := range map[origin]bool{inFile: true, posted: true, deleted: true, "pasted": false} {
		data, _ := json.Marshal(record{Tenant: defaultTenant, Revision: "r", Origin: from})
		if _, ok := rs.decode(store.Record{ID: idOf(defaultTenant), Data: data}); ok != want {
			t.Errorf("%s: got %t", from, ok)
		}
	}
}
