package pulsar_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/pulsartest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/pulsar"
)

const (
	topic = "events"
	brief = 400 * time.Millisecond
)

var quiet = slog.New(slog.DiscardHandler)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, b *pulsartest.Broker, cfg pulsar.Config) *pulsar.Sink {
	t.Helper()
	cfg.URL, cfg.Topic, cfg.Log = b.URL, topic, cmp.Or(cfg.Log, quiet)
	s, err := pulsar.New(cfg)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func note(key, body string) sink.Notification {
	return sink.Notification{OrderKey: key, Body: []byte(body)}
}

// deliver retries as the engine would.
func deliver(t *testing.T, s *pulsar.Sink, n sink.Notification) {
	t.Helper()
	pulsartest.Await(t, "a receipt", func() bool { return s.Send(t.Context(), n) == nil })
}

func wantRetryable(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || sink.IsPermanent(err) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error to retry that says %q", err, text)
	}
}

func TestKeyAndPropertiesGoOutAsPreviewed(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	s, n := open(t, b, pulsar.Config{}), note("clé", "{}")
	n.IdempotencyKey, n.Headers = "abc", event.Fields{{Name: "Zone", Value: "eu"}, {Name: "Token", Value: "s3cret"}}
	must(t, s.Send(t.Context(), n))
	m := b.Messages(topic)[0]
	if m.Key != "clé" || string(m.Payload) != "{}" || !maps.Equal(m.Properties, map[string]string{"Idempotency-Key": "abc", "Zone": "eu", "Token": "s3cret"}) {
		t.Errorf("got %+v", m)
	}
	shown, err := s.Preview(n)
	must(t, err)
	if got := fmt.Sprintln(shown.Method, shown.URL, shown.Headers); got != "SEND events [{Idempotency-Key abc} {Token REDACTED} {Zone eu}]\n" {
		t.Errorf("the preview is %s", got)
	}
}

func TestBatchesMixKeysOnlyOnRequest(t *testing.T) {
	for _, mix := range []bool{false, true} {
		b := pulsartest.Start(t, pulsartest.Options{})
		s := open(t, b, pulsar.Config{MixKeys: mix})
		var wg sync.WaitGroup
		for i := range 400 {
			wg.Go(func() { deliver(t, s, note(strconv.Itoa(i%4), "{}")) })
		}
		wg.Wait()
		keys, mixed := map[int]string{}, false
		for _, m := range b.Messages(topic) {
			mixed = mixed || cmp.Or(keys[m.Entry], m.Key) != m.Key
			keys[m.Entry] = m.Key
		}
		if b.Count(topic) != 400 || len(keys) > 200 || mixed != mix {
			t.Errorf("MixKeys %v: %d messages in %d entries, mixed %v", mix, b.Count(topic), len(keys), mixed)
		}
	}
}

func TestEachKeyStaysInOrderThroughDroppedConnections(t *testing.T) {
	const keys, versions = 32, 40
	b := pulsartest.Start(t, pulsartest.Options{Partitions: 3})
	s := open(t, b, pulsar.Config{Timeout: time.Second})
	var wg sync.WaitGroup
	for key := range keys {
		wg.Go(func() {
			for version := 1; version <= versions; version++ {
				if key == 0 && version%10 == 0 {
					b.DropConnections()
				}
				deliver(t, s, note(strconv.Itoa(key), strconv.Itoa(version)))
			}
		})
	}
	wg.Wait()
	last, partitions := map[string]int{}, map[int]bool{}
	for _, m := range b.Messages(topic) {
		version, _ := strconv.Atoi(string(m.Payload))
		if step := version - last[m.Key]; step != 0 && step != 1 {
			t.Fatalf("key %s went from version %d to %d", m.Key, last[m.Key], version)
		}
		last[m.Key], partitions[m.Partition] = version, true
	}
	if len(last) != keys || slices.Min(slices.Collect(maps.Values(last))) != versions || len(partitions) != 3 {
		t.Errorf("the keys ended on %v, in partitions %v", last, partitions)
	}
}

func TestATimedOutSendCannotLandAfterItsSuccessor(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	s := open(t, b, pulsar.Config{Timeout: brief})
	deliver(t, s, note("k", "0"))
	resume := b.Delay()
	wantRetryable(t, s.Send(t.Context(), note("k", "1")), "no receipt")
	// New connections work, but the first "1" is still on its way.
	pulsartest.Await(t, "the broker to refuse a second producer", func() bool {
		err := s.Send(t.Context(), note("k", "1"))
		wantRetryable(t, err, "")
		return strings.Contains(err.Error(), "ProducerBusy")
	})
	resume()
	deliver(t, s, note("k", "1"))
	deliver(t, s, note("k", "2"))
	var got string
	for _, m := range b.Messages(topic) {
		got += string(m.Payload)
	}
	if got != "0112" {
		t.Errorf("the topic holds %s", got)
	}
}

func TestOnlyAReceiptCounts(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	s := open(t, b, pulsar.Config{Timeout: brief})
	deliver(t, s, note("k", "0"))
	mend := b.LoseReceipts()
	wantRetryable(t, s.Send(t.Context(), note("k", "1")), "no receipt")
	mend()
	deliver(t, s, note("k", "1"))
}

func TestAProducerThatGivesUpIsRebuilt(t *testing.T) {
	for _, code := range []pulsartest.Code{pulsartest.TopicNotFound, pulsartest.TopicTerminated, pulsartest.AuthorizationError} {
		b := pulsartest.Start(t, pulsartest.Options{})
		s := open(t, b, pulsar.Config{Timeout: brief})
		deliver(t, s, note("k", "0"))
		mend := b.Refuse(code)
		b.DropConnections()
		time.Sleep(brief / 2) // the client tries again, and gives up
		wantRetryable(t, s.Send(t.Context(), note("k", "1")), "")
		mend()
		deliver(t, s, note("k", "1"))
	}
}

func TestOnlyTheMessageAtFaultIsPermanent(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{MaxMessageSize: 2000})
	s := open(t, b, pulsar.Config{MixKeys: true})
	heavy := note("k", "{}")
	heavy.Headers = event.Fields{{Name: "a", Value: strings.Repeat("x", 3000)}}
	var wg sync.WaitGroup
	for _, n := range []sink.Notification{note("k", strings.Repeat("x", 3000)), heavy, note("\xff", "{}")} {
		wg.Go(func() {
			if err := s.Send(t.Context(), n); !sink.IsPermanent(err) {
				t.Errorf("got %v, want a permanent error", err)
			}
		})
	}
	for range 20 {
		wg.Go(func() {
			if err := s.Send(t.Context(), note("k", strings.Repeat("x", 500))); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if got := b.Count(topic); got != 20 {
		t.Errorf("the topic holds %d messages, want 20", got)
	}
}

func TestABatchThatIsTooLargeFailsNoOtherKey(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{MaxMessageSize: 2000, Partitions: 2})
	s := open(t, b, pulsar.Config{})
	var wg sync.WaitGroup
	for i := range 200 {
		n, heavy := note(strconv.Itoa(i), "{}"), i%10 == 5
		if heavy {
			n.Headers = event.Fields{{Name: "a", Value: strings.Repeat("x", 3000)}}
		}
		wg.Go(func() {
			if err := s.Send(t.Context(), n); heavy && !sink.IsPermanent(err) || !heavy && err != nil {
				t.Errorf("message %d: %v", i, err)
			}
		})
	}
	wg.Wait()
	keys := map[string]bool{}
	for _, m := range b.Messages(topic) {
		keys[m.Key] = true
	}
	if len(keys) != 180 {
		t.Errorf("the topic holds %d keys, want 180", len(keys))
	}
}

func TestARefusedConnectionIsReportedAtOnceUnlessAnotherHostAnswers(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	// Nothing listens at the near end of a connection, and nothing else can take it.
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(b.URL, "pulsar://"))
	must(t, err)
	defer conn.Close()
	send := func(url string) error {
		s, err := pulsar.New(pulsar.Config{URL: url, Topic: topic, Timeout: time.Hour, Log: quiet})
		must(t, err)
		defer s.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		return s.Send(ctx, note("k", "{}"))
	}
	wantRetryable(t, send("pulsar://"+conn.LocalAddr().String()), "refused")
	must(t, send(b.URL+","+conn.LocalAddr().String()))
}

func TestAuthentication(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{Token: "right", TLS: true})
	trust := &pulsar.TLS{CAFile: b.TLS.CAFile}
	deliver(t, open(t, b, pulsar.Config{Token: "right\n", TLS: trust}), note("", "{}"))
	wantRetryable(t, open(t, b, pulsar.Config{Token: "wrong", TLS: trust, Timeout: brief}).Send(t.Context(), note("", "{}")), "Unable to authenticate")
	wantRetryable(t, open(t, b, pulsar.Config{Token: "right", Timeout: brief}).Send(t.Context(), note("", "{}")), "certificate")
	misnamed := &pulsar.TLS{CAFile: b.TLS.CAFile, ServerName: "other.example"}
	wantRetryable(t, open(t, b, pulsar.Config{Token: "right", TLS: misnamed, Timeout: brief}).Send(t.Context(), note("", "{}")), "other.example")

	b = pulsartest.Start(t, pulsartest.Options{ClientCertificate: true})
	deliver(t, open(t, b, pulsar.Config{TLS: b.TLS}), note("", "{}"))
	wantRetryable(t, open(t, b, pulsar.Config{TLS: &pulsar.TLS{CAFile: b.TLS.CAFile}, Timeout: brief}).Send(t.Context(), note("", "{}")), "")
}

func TestCloseDoesNotWaitForASilentBroker(t *testing.T) {
	b := pulsartest.Start(t, pulsartest.Options{})
	s := open(t, b, pulsar.Config{Timeout: time.Minute})
	deliver(t, s, note("k", "0"))
	defer b.Silence()()
	sent := make(chan error)
	go func() { sent <- s.Send(t.Context(), note("k", "1")) }()
	time.Sleep(50 * time.Millisecond)
	start := time.Now()
	must(t, s.Close())
	wantRetryable(t, <-sent, "closed")
	if took := time.Since(start); took > 3*time.Second {
		t.Errorf("Close took %v", took)
	}
}

func TestLogsHoldNoSecretAndNothingIsRegistered(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer file.Close()
	b := pulsartest.Start(t, pulsartest.Options{Token: "s3cret-token"})
	log := slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug}))
	n := note("s3cret-key", "s3cret-body")
	n.Headers = event.Fields{{Name: "a", Value: "s3cret-header"}}
	deliver(t, open(t, b, pulsar.Config{Token: "s3cret-token", Log: log}), n)
	if text, _ := os.ReadFile(file.Name()); !bytes.Contains(text, []byte("pulsar client")) || bytes.Contains(text, []byte("s3cret")) {
		t.Errorf("the log is:\n%s", text)
	}
	families, err := prometheus.DefaultGatherer.Gather()
	must(t, err)
	for _, f := range families {
		if strings.HasPrefix(f.GetName(), "pulsar") {
			t.Errorf("%s is in the global registry", f.GetName())
		}
	}
}

func TestNewReportsEveryMistake(t *testing.T) {
	for want, cfg := range map[string]pulsar.Config{
		"url|topic|timeout":            {Timeout: -1},
		"must look like|want a name":   {URL: "broker:6650", Topic: "a/b"},
		"must hold no credentials":     {URL: "pulsar://me:s3cret@broker:6650", Topic: "t"},
		"needs a url that starts with": {URL: "pulsar://broker:6650", Topic: "t", TLS: &pulsar.TLS{}},
		"tls.ca_file|tls.key_file":     {URL: "pulsar+ssl://a:6651,b:6651", Topic: "t", TLS: &pulsar.TLS{CAFile: "missing", CertFile: "c"}},
	} {
		_, err := pulsar.New(cfg)
		for part := range strings.SplitSeq(want, "|") {
			if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("got %v, want %q in it", err, part)
			}
		}
	}
}

func BenchmarkSend(b *testing.B) {
	for _, mix := range []bool{false, true} {
		b.Run(fmt.Sprint("MixKeys=", mix), func(b *testing.B) {
			s := open(b, pulsartest.Start(b, pulsartest.Options{}), pulsar.Config{MixKeys: mix})
			senders := s.Traits().Concurrency
			b.ReportAllocs()
			var wg sync.WaitGroup
			for sender := range senders {
				wg.Go(func() {
					n := note(strconv.Itoa(sender), strings.Repeat("x", 500))
					n.IdempotencyKey = "0123456789abcdef0123456789abcdef"
					for i := sender; i < b.N; i += senders {
						if err := s.Send(b.Context(), n); err != nil {
							b.Error(err)
						}
					}
				})
			}
			wg.Wait()
		})
	}
}

func BenchmarkLoneSend(b *testing.B) {
	s := open(b, pulsartest.Start(b, pulsartest.Options{Partitions: 4}), pulsar.Config{})
	for i := 0; b.Loop(); i++ {
		must(b, s.Send(b.Context(), note(strconv.Itoa(i), "{}")))
	}
}
