package fiware_test

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/tocsin/tocsin/alerting/fiware"
	"github.com/tocsin/tocsin/alerting/store/bolt"
)

// BenchmarkUpdateContext posts over 64 connections, from this same process. Each
// request enters a window, and is answered once that is on disk.
func BenchmarkUpdateContext(b *testing.B) {
	const connections = 64
	db, err := bolt.Open(bolt.Config{Path: filepath.Join(b.TempDir(), "tocsin.db")})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = db.Close() })
	s := run(b, fiware.Config{Store: db, Address: "127.0.0.1:0", File: []byte(`{"host": "http://localhost",
		"in": [{"id": "T1", "type": "Tank", "attributes": [
			{"name": "level", "type": "double", "metadata": [{"name": "unit", "type": "string"}]}, {"name": "yard", "type": "string"}]}],
		"out": [{"id": "Y1", "type": "Yard", "attributes": [{"name": "level", "type": "double", "metadata": [{"name": "unit", "type": "string"}]}]}],
		"statements": ["insert into Yard select yard as id, avg(level) as level, level_unit from Tank.win:time(10 min) group by yard output last every 10 sec"]}`)})

	var left atomic.Int64
	var clients sync.WaitGroup
	left.Store(int64(b.N))
	b.ReportAllocs()
	b.ResetTimer()
	for i := range connections {
		body := fmt.Sprintf(`{"contextElements":[{"id":"T%d","type":"Tank","isPattern":"false","attributes":[`+
			`{"name":"level","type":"double","value":"%[1]d.5","metadatas":[{"name":"unit","type":"string","value":"m"}]},`+
			`{"name":"yard","type":"string","value":"Y%d"}]}],"updateAction":"UPDATE"}`, i, i%8)
		clients.Go(func() {
			if err := postWhile(s.Addr(), body, func() bool { return left.Add(-1) >= 0 }); err != nil {
				b.Error(err)
			}
		})
	}
	clients.Wait()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "requests/s")
}

func postWhile(to net.Addr, body string, more func() bool) error {
	conn, err := net.DialTCP("tcp", nil, to.(*net.TCPAddr))
	if err != nil {
		return err
	}
	defer conn.Close()
	request := fmt.Appendf(nil, "POST /v1/updateContext HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	replies := bufio.NewReader(conn)
	for reply := new(fasthttp.Response); more(); {
		if _, err := conn.Write(request); err != nil {
			return err
		}
		if err := reply.Read(replies); err != nil {
			return err
		}
		if !bytes.Contains(reply.Body(), []byte(`"code":"200"`)) {
			return fmt.Errorf("got %d %s", reply.StatusCode(), reply.Body())
		}
	}
	return nil
}
