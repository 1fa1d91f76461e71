package layout_test

import (
	"bytes"
	"errors"
	"os"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/internal/sample"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestDecodesVersion1(t *testing.T) {
	if got, err := layout.DecodeDelivery(fixture(t, "v1.delivery")); err != nil || !reflect.DeepEqual(got, sample.Delivery()) {
		t.Errorf("got %+v, %v", got, err)
	}
	want := sample.DeadLetter()
	if got, err := layout.DecodeDeadLetter(store.Record{ID: want.ID, Data: fixture(t, "v1.dead")}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// The generator reflects on the struct, so that a field that is not encoded fails here.
func TestEveryFieldSurvivesEncoding(t *testing.T) {
	times := rapid.Custom(func(t *rapid.T) time.Time {
		if rapid.Bool().Draw(t, "zero") {
			return time.Time{}
		}
		return time.Unix(rapid.Int64Range(-1e10, 1e12).Draw(t, "s"), rapid.Int64Range(0, 1e9-1).Draw(t, "ns"))
	})
	letters := rapid.MakeCustom[store.DeadLetter](rapid.MakeConfig{
		Types: map[reflect.Type]*rapid.Generator[any]{reflect.TypeFor[time.Time](): times.AsAny()},
	})
	for seed := range 300 {
		want := letters.Example(seed)
		got, err := layout.DecodeDeadLetter(store.Record{ID: want.ID, Data: layout.EncodeDeadLetter(&want)})
		if len(want.Delivery.Data) == 0 {
			want.Delivery.Data = nil
		}
		if len(want.Delivery.Headers) == 0 {
			want.Delivery.Headers = event.Fields(nil)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v, want %+v", got, err, want)
		}
	}
}

func TestAnyOtherLengthIsDamage(t *testing.T) {
	whole := append(fixture(t, "v1.dead"), 0)
	for n := range len(whole) + 1 {
		if _, err := layout.DecodeDeadLetter(store.Record{Data: whole[:n]}); errors.Is(err, store.ErrDamaged) != (n != len(whole)-1) {
			t.Errorf("%d of %d bytes: got %v", n, len(whole)-1, err)
		}
	}
}

func TestAnUnknownVersionIsNamed(t *testing.T) {
	const rest = " has format version 7, but this release reads up to version 1: use the release that wrote it, or a later one"
	_, err := layout.DecodeDelivery([]byte{7})
	if _, ok := errors.AsType[*store.VersionError](err); !ok || err.Error() != "the delivery"+rest {
		t.Errorf("got %v", err)
	}
	_, err = layout.DecodeDeadLetter(store.Record{Data: []byte{7}})
	if err == nil || err.Error() != "dead letter "+(store.ID{}).String()+": it"+rest {
		t.Errorf("got %v", err)
	}
}

func TestDecodingAllocatesOnlyTextAndHeaders(t *testing.T) {
	data := fixture(t, "v1.delivery")
	if n := testing.AllocsPerRun(100, func() { _, _ = layout.DecodeDelivery(data) }); n > 2 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(fixture(f, "v1.delivery"))
	f.Add(fixture(f, "v1.dead"))
	f.Add(layout.EncodeDelivery(new(store.Delivery)))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = layout.DecodeDeadLetter(store.Record{Data: data})
		d, err := layout.DecodeDelivery(data)
		if err != nil {
			return
		}
		if again, err := layout.DecodeDelivery(layout.EncodeDelivery(&d)); err != nil || !bytes.Equal(layout.EncodeDelivery(&again), layout.EncodeDelivery(&d)) {
			t.Errorf("%+v came back as %+v, %v", d, again, err)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	d := sample.Delivery()
	for b.Loop() {
		layout.EncodeDelivery(&d)
	}
}

func BenchmarkDecode(b *testing.B) {
	data := fixture(b, "v1.delivery")
	for b.Loop() {
		if _, err := layout.DecodeDelivery(data); err != nil {
			b.Fatal(err)
		}
	}
}
