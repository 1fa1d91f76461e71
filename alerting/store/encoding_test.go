package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/internal/sample"
	"github.com/tocsin/tocsin/event"
)

func ExampleDecodeDeadLetter() {
	letter := store.DeadLetter{
		Reason:   store.Refused,
		Delivery: store.Delivery{Rule: "device-deleted", Error: "404 Not Found", Data: []byte(`{"id":7}`)},
	}
	record := store.Record{ID: store.NewSequence().Next(time.Now()), Data: letter.Encode()}

	letter, err := store.DecodeDeadLetter(record)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s: %s\n", letter.Reason, letter.Delivery.Error, letter.Delivery.Data)
	// Output: refused: 404 Not Found: {"id":7}
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestDecodesVersion1(t *testing.T) {
	if got, err := store.DecodeDelivery(fixture(t, "v1.delivery")); err != nil || !reflect.DeepEqual(got, sample.Delivery()) {
		t.Errorf("got %+v, %v", got, err)
	}
	want := sample.DeadLetter()
	if got, err := store.DecodeDeadLetter(store.Record{ID: want.ID, Data: fixture(t, "v1.dead")}); err != nil || !reflect.DeepEqual(got, want) {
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
		got, err := store.DecodeDeadLetter(store.Record{ID: want.ID, Data: want.Encode()})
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
		if _, err := store.DecodeDeadLetter(store.Record{Data: whole[:n]}); errors.Is(err, store.ErrDamaged) != (n != len(whole)-1) {
			t.Errorf("%d of %d bytes: got %v", n, len(whole)-1, err)
		}
	}
}

func TestAnUnknownVersionIsNamed(t *testing.T) {
	const rest = " has format version 7, but this release reads up to version 1: use the release that wrote it, or a later one"
	_, err := store.DecodeDelivery([]byte{7})
	if _, ok := errors.AsType[*store.VersionError](err); !ok || err.Error() != "the delivery"+rest {
		t.Errorf("got %v", err)
	}
	_, err = store.DecodeDeadLetter(store.Record{Data: []byte{7}})
	if err == nil || err.Error() != "dead letter "+(store.ID{}).String()+": it"+rest {
		t.Errorf("got %v", err)
	}
}

func TestDecodingAllocatesOnlyTextAndHeaders(t *testing.T) {
	data := fixture(t, "v1.delivery")
	if n := testing.AllocsPerRun(100, func() { _, _ = store.DecodeDelivery(data) }); n > 2 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(fixture(f, "v1.delivery"))
	f.Add(fixture(f, "v1.dead"))
	f.Add(new(store.Delivery).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = store.DecodeDeadLetter(store.Record{Data: data})
		d, err := store.DecodeDelivery(data)
		if err != nil {
			return
		}
		if again, err := store.DecodeDelivery(d.Encode()); err != nil || !bytes.Equal(again.Encode(), d.Encode()) {
			t.Errorf("%+v came back as %+v, %v", d, again, err)
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	d := sample.Delivery()
	for b.Loop() {
		d.Encode()
	}
}

func BenchmarkDecode(b *testing.B) {
	data := fixture(b, "v1.delivery")
	for b.Loop() {
		if _, err := store.DecodeDelivery(data); err != nil {
			b.Fatal(err)
		}
	}
}
