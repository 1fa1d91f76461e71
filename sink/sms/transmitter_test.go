package sms_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/smpptest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/sink/sms"
)

const systemError, badRecipient, queueFull, throttled = 0x08, 0x0B, 0x14, 0x58

func smppAt(address string) sms.Config {
	return sms.Config{To: []string{phone}, SMPP: &sms.SMPP{
		Address: address, SystemID: smpptest.SystemID, Password: smpptest.Password, From: "Tocsin",
	}}
}

func TestSMPPConformance(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Fixture {
		server := smpptest.Start(t)
		return sinktest.Fixture{
			Open: func() (sink.Sink, error) { return sms.New(smppAt(server.Addr)) },
			Received: func() (bodies [][]byte, _ error) {
				for _, m := range server.State().Messages {
					bodies = append(bodies, []byte(m.Text))
				}
				return bodies, nil
			},
			Break: func() func() {
				server.Answer(systemError)
				return func() { server.Answer() }
			},
			Stall: server.Stall,
		}
	})
}

func TestTextsArriveAsWritten(t *testing.T) {
	server := smpptest.Start(t)
	cfg := smppAt(server.Addr)
	cfg.MaxParts = 2
	s, r := open(t, cfg), strings.Repeat
	const gsm = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./09:;<=>?¡AZÄÖÑÜ§¿azäöñüà\f^{}\\[~]|€"
	for i, c := range []struct {
		body   string
		coding int
		parts  []string
	}{
		{gsm, 0, []string{gsm}},
		{r("a", 160), 0, []string{r("a", 160)}},
		{r("a", 161), 0, []string{r("a", 153), r("a", 8)}},
		{r("€", 81), 0, []string{r("€", 76), r("€", 5)}},
		{r("a", 400) + "ж", 0, []string{r("a", 153), r("a", 150) + "..."}},
		{r("ж", 70), 8, []string{r("ж", 70)}},
		{r("😀", 36), 8, []string{r("😀", 33), r("😀", 3)}},
		{r("ж", 135), 8, []string{r("ж", 67), r("ж", 64) + "..."}},
	} {
		deliver(t, s, c.body)
		want := smpptest.Message{
			From: "Tocsin", FromTON: 5, To: phone[1:], ToTON: 1, Coding: c.coding, Text: strings.Join(c.parts, ""), Parts: c.parts,
		}
		if got := server.Wait(i + 1)[i]; !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	server := smpptest.Start(t)
	s := open(t, smppAt(server.Addr))
	for status, want := range map[uint32]string{
		throttled: "pause", queueFull: "pause", badRecipient: "final", systemError: "retry", 0x401: "retry",
	} {
		server.Answer(status)
		if err := s.Send(t.Context(), text("hi")); verdict(err) != want {
			t.Errorf("status %#x: %s (%v), want %s", status, verdict(err), err, want)
		}
	}
	cfg := smppAt(server.Addr)
	cfg.SMPP.Password = "hunter2"
	err := open(t, cfg).Send(t.Context(), text("hi"))
	if want := "smpp://" + server.Addr + ": bind: the password is wrong (ESME_RINVPASWD)"; verdict(err) != "retry" || err.Error() != want {
		t.Errorf("Send: %v, want %s", err, want)
	}
}

func TestARetryGoesOnFromTheRefusedPart(t *testing.T) {
	server := smpptest.Start(t)
	s, body := open(t, smppAt(server.Addr)), strings.Repeat("0123456789", 40)
	server.Answer(0, throttled)
	if err := s.Send(t.Context(), text(body)); verdict(err) != "pause" {
		t.Fatalf("Send: %v", err)
	}
	deliver(t, s, body)
	if got := server.State(); got.Submits != 4 || len(got.Messages) != 1 || got.Messages[0].Text != body {
		t.Errorf("the server has %+v, want one text from 4 submissions", got)
	}
}

func TestTheWindowBoundsSubmissions(t *testing.T) {
	server := smpptest.Start(t)
	cfg := smppAt(server.Addr)
	cfg.SMPP.Window = 3
	s := open(t, cfg)
	deliver(t, s, "first")
	resume := server.Stall()
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { deliver(t, s, "hi") })
	}
	server.Until(func(at smpptest.State) bool { return at.Held >= 3 })
	time.Sleep(50 * time.Millisecond)
	if held := server.State().Held; held != 3 {
		t.Errorf("%d submissions were under way, want 3", held)
	}
	resume()
	wg.Wait()
}

func TestTheSessionIsKeptAliveAndRenewed(t *testing.T) {
	server := smpptest.Start(t)
	cfg := smppAt(server.Addr)
	cfg.SMPP.EnquireLink = 20 * time.Millisecond
	s := open(t, cfg)
	deliver(t, s, "first")
	server.Enquire()
	server.Until(func(at smpptest.State) bool { return at.Enquiries >= 2 && at.Answers == 1 })

	for _, lose := range []func(){server.Drop, server.Unbind} {
		lose()
		server.Until(func(at smpptest.State) bool { return at.Sessions == 0 })
		// The sink may learn of the loss only by trying.
		if err := s.Send(t.Context(), text("again")); verdict(err) == "retry" {
			deliver(t, s, "again")
		}
	}
	_ = s.Close()
	if got := server.Until(func(at smpptest.State) bool { return at.Unbinds == 1 }); got.Binds != 3 || len(got.Messages) != 3 {
		t.Errorf("the server has %+v, want 3 binds and 3 texts", got)
	}
}

func TestSMPPOverTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})
	server := smpptest.StartTLS(t, cert, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	cfg := smppAt(server.Addr)
	cfg.SMPP.TLS = &sms.TLS{}
	if err := open(t, cfg).Send(t.Context(), text("hi")); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with an unknown authority, Send: %v", err)
	}

	cfg.SMPP.TLS.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(cfg.SMPP.TLS.CAFile, cert, 0o600); err != nil {
		t.Fatal(err)
	}
	deliver(t, open(t, cfg), "hi")
	if got := server.State().Messages; len(got) != 1 || !slices.Equal(got[0].Parts, []string{"hi"}) {
		t.Errorf("the server has %+v", got)
	}
}
