// Command floor does one of the rig's workloads and nothing else: it checks no event,
// retries nothing and stores nothing. It shows what the machine allows.
//
//	floor stream|rules|webhook REDIS_PORT RECEIVER LISTEN
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/gjson"
	"github.com/valyala/fasthttp"
)

const (
	stream, field, group = "dbservice_events", "dbservice_data", "dmserver_historyprocessor"
	senders              = 64
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: floor stream|rules|webhook REDIS_PORT RECEIVER LISTEN")
	}
	to := receiver{&fasthttp.HostClient{Addr: os.Args[3], MaxConns: 4 * senders, NoDefaultUserAgentHeader: true}}
	switch server := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + os.Args[2], Protocol: 2}); os.Args[1] {
	case "stream":
		log.Fatal(relay(server, to, isDeletion))
	case "rules":
		log.Fatal(relay(server, to, isSevere))
	default:
		log.Fatal(fasthttp.ListenAndServe(os.Args[4], (&webhook{to: to, seen: map[string]bool{}}).serve))
	}
}

// A rule returns the path that an event is to be sent to, if any.
type rule func(event string) (path string)

func isDeletion(event string) string {
	if gjson.Get(event, "action").Str == "DELETE" {
		return "/notify"
	}
	return ""
}

func isSevere(event string) string {
	if gjson.Get(event, "severity").Num >= 4 {
		return "/rule/" + strings.TrimPrefix(gjson.Get(event, "model").Str, "M")
	}
	return ""
}

func relay(server *redis.Client, to receiver, pathOf rule) error {
	type job struct{ id, path, event string }
	ctx, jobs, done := context.Background(), make(chan job, 1000), make(chan string, 4000)
	for range senders {
		go func() {
			var body []byte
			for j := range jobs {
				v := gjson.GetMany(j.event, "action", "id", "severity", "note")
				body = fmt.Appendf(body[:0], `{"action":%s,"cpe":%s,"severity":%s,"note":%s}`, v[0].Raw, v[1].Raw, v[2].Raw, v[3].Raw)
				to.post(j.path, body)
				done <- j.id
			}
		}()
	}
	go func() {
		for id := range done {
			time.Sleep(time.Millisecond)
			ids := []string{id}
			for range len(done) {
				ids = append(ids, <-done)
			}
			server.XAck(ctx, stream, group, ids...)
		}
	}()
	for {
		streams, err := server.XReadGroup(ctx, &redis.XReadGroupArgs{Group: group, Consumer: "floor", Streams: []string{stream, ">"}, Count: 1000}).Result()
		if err != nil {
			return err
		}
		for _, m := range streams[0].Messages {
			event, _ := m.Values[field].(string)
			if path := pathOf(event); path != "" {
				jobs <- job{m.ID, path, event}
			} else {
				done <- m.ID
			}
		}
	}
}

type webhook struct {
	to   receiver
	mu   sync.Mutex
	seen map[string]bool
}

func (w *webhook) serve(ctx *fasthttp.RequestCtx) {
	event := ctx.PostBody()
	id := gjson.GetBytes(event, "id").Str
	w.mu.Lock()
	repeat := w.seen[id]
	w.seen[id] = true
	w.mu.Unlock()
	if severity := gjson.GetBytes(event, "severity").Str; !repeat && (severity == "critical" || severity == "high") {
		v := gjson.GetManyBytes(event, "source", "message", "ts")
		text := fmt.Sprintf("[%s] %s: %s (event %s at %s)", strings.ToUpper(severity), v[0].Str, v[1].Str, id, v[2].Str)
		w.to.post("/notify", fmt.Appendf(nil, `{"text":%s,"event_id":"%s","severity":"%s"}`, gjson.AppendJSONString(nil, text), id, severity))
	}
}

type receiver struct{ client *fasthttp.HostClient }

func (r receiver) post(path string, body []byte) {
	request, reply := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	request.Header.SetMethod(fasthttp.MethodPost)
	request.Header.SetContentType("application/json")
	request.Header.SetHost(r.client.Addr)
	request.SetRequestURI(path)
	request.SetBodyRaw(body)
	if err := r.client.Do(request, reply); err != nil {
		log.Fatal(err)
	}
	fasthttp.ReleaseRequest(request)
	fasthttp.ReleaseResponse(reply)
}
