package email_test

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/email"
)

var steps = []string{"hello", "EHLO", "AUTH", "NOOP", "MAIL", "RCPT", "DATA", "."}

func loggedIn(port int) email.Config {
	cfg := configFor(port)
	cfg.Username, cfg.Password = "plant", password
	return cfg
}

func TestOnlyARefusalOfTheMessageIsPermanent(t *testing.T) {
	aboutTheMessage := map[string]bool{"MAIL": true, "RCPT": true, "DATA": true, ".": true}
	for _, step := range steps {
		for _, reply := range []string{"421 closing", "451 later", "530 log in first", "550 never", hangUp} {
			t.Run(step+" "+reply, func(t *testing.T) {
				err := open(t, loggedIn(serve(t, script{step: reply}).port)).Send(t.Context(), sink.Notification{})
				if permanent := aboutTheMessage[step] && reply == "550 never"; err == nil || sink.IsPermanent(err) != permanent {
					t.Errorf("got %v, want an error with permanent = %v", err, permanent)
				}
			})
		}
	}
}

func TestSendStopsWithItsContextAtEveryStep(t *testing.T) {
	for _, step := range steps {
		t.Run(step, func(t *testing.T) {
			server := serve(t, script{step: stall})
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				<-server.stalled
				cancel()
			}()
			cfg := loggedIn(server.port)
			cfg.Timeout = time.Hour
			err := open(t, cfg).Send(ctx, sink.Notification{})
			if wantRetry(t, err); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want the context's error", err)
			}
		})
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	cfg := configFor(serve(t, script{".": stall}).port)
	cfg.Timeout = 50 * time.Millisecond
	wantRetry(t, open(t, cfg).Send(t.Context(), sink.Notification{}))
}

func TestConnectionsAreReusedUntilTheServerHangsUp(t *testing.T) {
	for reply, connections := range map[string]int32{"250 ok": 1, thenHangUp: 5} {
		server := serve(t, script{".": reply})
		out := open(t, loggedIn(server.port))
		for range 5 {
			must(t, out.Send(t.Context(), sink.Notification{}))
		}
		if c, m := server.connections.Load(), server.messages.Load(); c != connections || m != 5 {
			t.Errorf("%s: %d messages on %d connections, want 5 on %d", reply, m, c, connections)
		}
	}
}

func TestLogsInWithWhatIsOffered(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for mechanism, replies := range map[string]script{
		"LOGIN": {"AUTH": "334 " + encode("Username:"), encode("plant"): "334 " + encode("Password:"), encode(password): "235 in"},
		// The example in RFC 2195.
		"CRAM-MD5": {"AUTH": "334 " + encode("<1896.697170952@postoffice.reston.mci.net>"), encode("tim b913a602c7eda7a495b4e6e7334d3890"): "235 in"},
	} {
		replies["EHLO"] = "250-hi\r\n250 AUTH NTLM " + mechanism
		cfg := loggedIn(serve(t, replies).port)
		if mechanism == "CRAM-MD5" {
			cfg.Username, cfg.Password = "tim", "tanstaaftanstaaf"
		}
		must(t, open(t, cfg).Send(t.Context(), sink.Notification{}))
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	err := open(t, loggedIn(serve(t, script{"AUTH": "535 $LINE is " + password}).port)).Send(t.Context(), sink.Notification{})
	if wantRetry(t, err); !strings.Contains(err.Error(), "AUTH PLAIN REDACTED is REDACTED") {
		t.Errorf("got %v, want the reply without the password", err)
	}
}
