package redisconn_test

import (
	"bytes"
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/redisconn"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/internal/tlsconf"
)

func TestMistakes(t *testing.T) {
	const notAnAddress = ": must be a host and port, such as 127.0.0.1:6379"
	tests := map[string]redisconn.Config{
		"address: is required, such as 127.0.0.1:6379, unless sentinel is set": {},

		"address" + notAnAddress:      {Address: "redis://u:hunter2@h:1"},
		"addresses[1]" + notAnAddress: {Cluster: true, Addresses: []string{"[::1]:1", "my_redis"}},

		"addresses: cannot be set together with address\ndb: must be at least 0": {
			Address: "h:1", Addresses: []string{"h:2"}, DB: -1,
		},
		"addresses: lists several servers: set cluster to true, or list Sentinels under sentinel.addresses": {
			Addresses: []string{"h:1", "h:2"},
		},
		"password: is required with username; any will do for a user that has none\ndb: must be 0 in a cluster": {
			Address: "h:1", Username: "u", Cluster: true, DB: 1,
		},
		"address: cannot be set together with sentinel\nsentinel.addresses: is required\nsentinel.master: is required": {
			Address: "h:1", Sentinel: &redisconn.Sentinel{},
		},
		"sentinel.addresses[0]" + notAnAddress: {Sentinel: &redisconn.Sentinel{Master: "m", Addresses: []string{"h:0"}}},

		"tls.key_file: is required with cert_file": {Address: "h:1", TLS: &tlsconf.Client{CertFile: "c"}},
	}
	for want, cfg := range tests {
		if _, err := redisconn.New(cfg); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestParseURL(t *testing.T) {
	tests := map[string]redisconn.Config{
		"redis://h\r\n":                      {Address: "h:6379"},
		"redis://:p%40ss@[::1]:7/3":          {Address: "[::1]:7", Password: "p@ss", DB: 3},
		"rediss://u:p@h:7/?db=2&ca_file=/ca": {Address: "h:7", Username: "u", Password: "p", DB: 2, TLS: &tlsconf.Client{CAFile: "/ca"}},
		"redis://a:1?cluster=true&addr=b:2":  {Addresses: []string{"a:1", "b:2"}, Cluster: true},
		"redis://:p@a?master=m&addr=b:2&sentinel_username=su&sentinel_password=sp": {
			Password: "p",
			Sentinel: &redisconn.Sentinel{Master: "m", Addresses: []string{"a:26379", "b:2"}, Username: "su", Password: "sp"},
		},
	}
	for url, want := range tests {
		if got, err := redisconn.ParseURL(url); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v, want %+v", url, got, err, want)
		}
	}
}

func TestBadURLsAreRefusedWithoutTheirPasswords(t *testing.T) {
	for _, url := range []string{
		"http://:hunter2@h", "hunter2:x@h", "redis://:hunter2@", "redis://:hunter2%zz@h", "redis://u:hunter2/x@h",
		"redis://u:1/hunter2@h", "redis://u:1?hunter2@h", "redis://u:1#hunter2@h", "redis://hunter2@h",
		"redis://:hunter2@h:99999", "redis://h?cluster=hunter2", "redis://h?ca_file=hunter2", "redis://h?addr=hunter2",
	} {
		if _, err := redisconn.ParseURL(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want an error without the password", url, err)
		}
	}
}

func TestClientReachesEachKindOfServer(t *testing.T) {
	tests := map[string]func(*testing.T) redisconn.Config{
		"password": func(t *testing.T) redisconn.Config { return redistest.Start(t, redistest.Password("p")).Config() },
		"tls":      func(t *testing.T) redisconn.Config { return redistest.Start(t, redistest.TLS()).Config() },
		"cluster":  func(t *testing.T) redisconn.Config { return redistest.StartCluster(t).Config() },
		"sentinel": func(t *testing.T) redisconn.Config { return redistest.StartSentinel(t).Config() },
		"without HELLO": func(t *testing.T) redisconn.Config {
			return redistest.Start(t, redistest.Password("p"), redistest.Args("--rename-command", "HELLO", "")).Config()
		},
		"socket": func(t *testing.T) redisconn.Config {
			path := t.TempDir() + "/s"
			redistest.Start(t, redistest.Args("--unixsocket", path))
			return redisconn.Config{Address: path}
		},
	}
	for name, start := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			connector, err := redisconn.New(start(t))
			if err != nil {
				t.Fatal(err)
			}
			client := connector.Client()
			defer client.Close()
			if n, err := client.Incr(t.Context(), "n").Result(); n != 1 || err != nil {
				t.Errorf("INCR gave %d, %v", n, err)
			}
		})
	}
}

func TestRouteLogs(t *testing.T) {
	server := redistest.Start(t)
	server.Stop()
	var out bytes.Buffer
	redisconn.RouteLogs(slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelDebug})))
	defer redisconn.RouteLogs(slog.New(slog.DiscardHandler))

	connector, err := redisconn.New(server.Config())
	if err != nil {
		t.Fatal(err)
	}
	client := connector.Client()
	defer client.Close()
	if err := client.Ping(t.Context()).Err(); err == nil || !strings.Contains(out.String(), "failed to dial after 1 attempts") {
		t.Errorf("got %v and the log %q, want one failed dial in both", err, &out)
	}
}

func TestACommandWhoseReplyIsLostIsNotSentAgain(t *testing.T) {
	t.Parallel()
	// The server hangs up on a reply that is over this limit.
	limit := redistest.Args("--client-output-buffer-limit", "normal", "1mb", "0", "0")
	const countThenOverflow = `redis.call('INCR', KEYS[1]) return string.rep('x', 8e6)`
	for name, start := range map[string]func(*testing.T) redisconn.Config{
		"server":  func(t *testing.T) redisconn.Config { return redistest.Start(t, limit).Config() },
		"cluster": func(t *testing.T) redisconn.Config { return redistest.StartCluster(t, limit).Config() },
	} {
		t.Run(name, func(t *testing.T) {
			connector, err := redisconn.New(start(t))
			if err != nil {
				t.Fatal(err)
			}
			ctx, client := t.Context(), connector.Client()
			defer client.Close()
			alone := client.Eval(ctx, countThenOverflow, []string{"n"}).Err()
			pipe := client.Pipeline()
			pipe.Incr(ctx, "n")
			pipe.Eval(ctx, countThenOverflow, []string{"n"})
			_, together := pipe.Exec(ctx)
			if n, err := client.Get(ctx, "n").Int(); n != 3 || alone == nil || together == nil {
				t.Errorf("3 commands ran %d times (%v), with the errors %v and %v", n, err, alone, together)
			}
		})
	}
}
