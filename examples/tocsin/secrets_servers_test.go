package main

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// serveTCP calls talk for each connection to the address that it returns.
func serveTCP(t *testing.T, talk func(net.Conn)) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				talk(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func stall(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

// refusingAddress is the near end of a connection: nothing listens there, and nothing else can take it.
func refusingAddress(t *testing.T) string {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", serveTCP(t, stall))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn.LocalAddr().String()
}

// echoRedis quotes each command, as a Redis does that has no such command.
func echoRedis(conn net.Conn) {
	for buffer := make([]byte, 4096); ; {
		n, err := conn.Read(buffer)
		if err != nil {
			return
		}
		for command := range strings.SplitSeq(string(buffer[1:n]), "\r\n*") {
			fmt.Fprintf(conn, "-ERR unknown command, with args beginning with: %s\r\n", strings.Join(strings.Fields(command), " "))
		}
	}
}

// echoSMTP refuses a login, and quotes it.
func echoSMTP(conn net.Conn) {
	fmt.Fprint(conn, "220 ready\r\n")
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if login, ok := strings.CutPrefix(lines.Text(), "AUTH PLAIN "); ok {
			plain, _ := base64.StdEncoding.DecodeString(login)
			fmt.Fprintf(conn, "535 no such login: %s %q\r\n", login, plain)
		} else {
			fmt.Fprint(conn, "250-hello\r\n250 AUTH PLAIN\r\n")
		}
	}
}

// startEcho starts an HTTP server that refuses each request and quotes it. As errors keep
// only the start of a reply, each for the same target begins with another part.
func startEcho(t *testing.T) string {
	var mu sync.Mutex
	turns := map[string]int{}
	return serveHTTP(t, func(w http.ResponseWriter, r *http.Request, body []byte) {
		user, password, _ := r.BasicAuth()
		var headers []string
		for _, name := range slices.Sorted(maps.Keys(r.Header)) {
			if strings.HasPrefix(name, "X-") || strings.HasSuffix(name, "Authorization") {
				headers = append(headers, r.Header.Get(name))
			}
		}
		parts := []string{r.RequestURI, strings.Join(headers, " ") + " " + user + ":" + password, string(body), base64.StdEncoding.EncodeToString(body)}
		mu.Lock()
		turn := turns[r.URL.Path] % len(parts)
		turns[r.URL.Path]++
		mu.Unlock()
		quoted := strings.Join(slices.Concat(parts[turn:], parts[:turn]), " ")
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		_ = json.NewEncoder(w).Encode(map[string]string{"error": "echo", "error_description": quoted, "message": quoted, "description": quoted})
	})
}

func serveHTTP(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, body []byte)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer(w, r, body)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// ask returns the status and body of an answer, whatever they are.
func ask(t *testing.T, method, url, body string, headers ...string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return resp.Status + " " + string(answer)
}
