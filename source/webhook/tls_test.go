package webhook_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/tlsconf"
	"github.com/tocsin/tocsin/source/webhook"
)

// selfSigned returns a file with a certificate for loopback and its key.
func selfSigned(t *testing.T) string {
	public, private, _ := ed25519.GenerateKey(nil)
	cert := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, cert, cert, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	file := filepath.Join(t.TempDir(), "both.pem")
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestTLS(t *testing.T) {
	server, known, stranger := selfSigned(t), selfSigned(t), selfSigned(t)
	for _, c := range []struct {
		authority, client string
		status            int
	}{{"", "", http.StatusOK}, {known, known, http.StatusOK}, {known, "", 0}, {known, stranger, 0}} {
		h := open(t, webhook.Config{TLS: webhook.TLS{CertFile: server, KeyFile: server, ClientCAFile: c.authority}})
		h.settleAll()
		if a := h.post("{}"); a.status == http.StatusOK {
			t.Error("plain HTTP was accepted")
		}
		trust, err := tlsconf.Client{CAFile: server, CertFile: c.client, KeyFile: c.client}.Load()
		if err != nil {
			t.Fatal(err)
		}
		trust.MinVersion = tls.VersionTLS13
		h.url, h.client.Transport = "https://"+h.Addr().String(), &http.Transport{TLSClientConfig: trust}
		h.post("{}").want(t, c.status, "")
	}
	_, err := webhook.New(webhook.Config{TLS: webhook.TLS{CertFile: server, KeyFile: server, ClientCAFile: server + ".absent"}})
	if err == nil || !strings.HasPrefix(err.Error(), "tls.client_ca_file: ") {
		t.Errorf("got %v", err)
	}
}
