package cassandra_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/tocsin/tocsin/internal/cqltest"
	"github.com/tocsin/tocsin/internal/tlsconf/tlstest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/cassandra"
)

func TestTombstoneFailureIsReportedByName(t *testing.T) {
	tb, node := faultyTable(t, cassandra.Columns)
	tb.say("LK", "late")
	src := tb.open()
	for fault, want := range map[error]bool{cqltest.ErrTombstones: true, cqltest.ErrReadFailure: true, cqltest.ErrUnavailable: false} {
		node.Before(func(cqltest.Statement) error { return fault })
		_, err := src.Read(t.Context(), make([]source.Message, 1))
		if err == nil || source.IsFatal(err) || strings.Contains(err.Error(), "gc_grace_seconds") != want {
			t.Errorf("%v was reported as: %v", fault, err)
		}
	}
	node.Before(nil)
	read(t, src, 1)
}

func TestSourceOutlivesItsHost(t *testing.T) {
	tb, node := faultyTable(t, cassandra.Columns)
	tb.say("LK", "before")
	src := tb.open()
	before := read(t, src, 1)
	node.Stop()
	if _, err := src.Read(t.Context(), make([]source.Message, 1)); err == nil || source.IsFatal(err) {
		t.Errorf("Read with the node down: %v", err)
	}
	if err := src.Ack(t.Context(), results(before, nil)); err == nil {
		t.Error("Ack succeeded with the node down")
	}
	node.Restart()
	node.Insert(tb.name, cqltest.Row{"id": "US", "streamid": "plain:1.0.0", "text": "after"})
	after := read(t, src, 1)
	ack(t, src, append(before, after...), nil)
	if got := textOf(after[0].Data); got != "after" || node.Count(tb.name) != 0 {
		t.Errorf("read %q, and left %d rows", got, node.Count(tb.name))
	}
}

// Three rows in pages of two take five statements, and the poller gets through only some.
func TestPollerCutOffAtAnyStatementLosesNoRow(t *testing.T) {
	tb, node := faultyTable(t, cassandra.Columns)
	tb.cfg.PageSize = 2
	for allowed := range int32(5) {
		for i := range 3 {
			tb.say(fmt.Sprint(i), fmt.Sprint(i))
		}
		var statements atomic.Int32
		node.Before(func(cqltest.Statement) error {
			if statements.Add(1) > allowed {
				return cqltest.ErrDropped
			}
			return nil
		})
		doomed, settled, m := tb.open(), map[string]bool{}, make([]source.Message, 1)
		for err := error(nil); err == nil; {
			if _, err = doomed.Read(t.Context(), m); err == nil {
				settled[textOf(m[0].Data)] = true
				err = doomed.Ack(t.Context(), results(m, nil))
			}
		}
		node.Before(nil)
		heir := tb.open()
		rest := read(t, heir, node.Count(tb.name))
		for _, m := range rest {
			settled[textOf(m.Data)] = true
		}
		if ack(t, heir, rest, nil); len(settled) != 3 {
			t.Errorf("cut off after %d statements, only %v were delivered", allowed, settled)
		}
		tb.wantEmpty()
	}
}

func TestMessageRewrittenBetweenPagesIsNotMixed(t *testing.T) {
	tb, node := faultyTable(t, cassandra.Cells)
	tb.cfg.PageSize = 1
	tb.put("LK", props{"streamId": "plain:1.0.0", "ratio": "old", "text": "old"})
	var once sync.Once
	node.Before(func(s cqltest.Statement) error {
		if s.Continued {
			once.Do(func() {
				for name, value := range (props{"streamId": "plain:1.0.0", "ratio": "new", "text": "new"}) {
					node.Insert(tb.name, cqltest.Row{"key": []byte("LK"), "column1": name, "value": []byte(value)})
				}
			})
		}
		return nil
	})
	src := tb.open()
	for _, version := range []string{"old", "new"} {
		m := read(t, src, 1)
		if want := fmt.Sprintf(`{"ratio":%q,"text":%[1]q}`, version); string(m[0].Data) != want {
			t.Errorf("got %s, want %s", m[0].Data, want)
		}
		ack(t, src, m, nil)
	}
	tb.wantEmpty()
}

func TestTypedColumnsAndCompoundKeysOverTLSWithAPassword(t *testing.T) {
	trust := tlstest.New(t)
	node := cqltest.Start(t, cqltest.Options{Username: "bam", Password: "hunter2", TLS: trust})
	node.Exec(`CREATE KEYSPACE bam_util_ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`)
	const name = "bam_util_ks.bam_notification_messages"
	node.Exec(`CREATE TABLE ` + name + ` (day int, id text, "streamId" text, hits bigint, raw blob, PRIMARY KEY (day, id))`)
	node.Insert(name, cqltest.Row{"day": 7, "id": "a/b", "streamId": "plain:1.0.0", "hits": int64(1 << 60)})
	node.Insert(name, cqltest.Row{"day": 7, "id": "binary", "streamId": "plain:1.0.0", "raw": []byte{0xff}})
	node.Insert(name, cqltest.Row{"day": 7, "id": "only a key"})
	node.Before(func(s cqltest.Statement) error {
		if s.Consistency != int(gocql.LocalQuorum) {
			t.Errorf("%s ran at consistency %d", s.Verb, s.Consistency)
		}
		return nil
	})
	cfg := cassandra.Config{
		Hosts: []string{"127.0.0.1"}, Port: node.Port(), Username: "bam", Password: "wrong-one", TLS: trust,
		Consistency: "LOCAL_QUORUM", Streams: []cassandra.Stream{{Name: "plain"}},
	}
	if _, err := open(t, cfg); err == nil || strings.Contains(err.Error(), cfg.Password) {
		t.Errorf("Open with a wrong password: %v", err)
	}
	cfg.Password, cfg.TLS = "hunter2", &cassandra.TLS{}
	if _, err := open(t, cfg); err == nil {
		t.Error("Open trusted an unknown authority")
	}
	cfg.TLS = trust
	src, err := open(t, cfg)
	must(t, err)
	m := read(t, src, 3)
	if string(m[0].Data) != `{"hits":1152921504606846976,"raw":null}` || !strings.HasPrefix(m[0].ID, "7/a%2Fb@") {
		t.Errorf("got %s as %s", m[0].Data, m[0].ID)
	}
	if m[1].Err == nil || !strings.Contains(string(m[1].Data), `"raw":"/w=="`) || m[2].Err == nil {
		t.Errorf("got %s with %v, and %s with %v", m[1].Data, m[1].Err, m[2].Data, m[2].Err)
	}
	if ack(t, src, m, nil); node.Count(name) != 0 {
		t.Error("rows are left in the table")
	}
}

func TestACertificateIsCheckedAgainstTheNameOfItsHost(t *testing.T) {
	trust := tlstest.New(t) // for 127.0.0.1 alone
	node := cqltest.Start(t, cqltest.Options{TLS: trust})
	cfg := cassandra.Config{Hosts: []string{"localhost"}, Port: node.Port(), TLS: trust, Streams: []cassandra.Stream{{Name: "plain"}}}
	if _, err := open(t, cfg); !strings.Contains(fmt.Sprint(err), "connect to Cassandra") {
		t.Errorf("under another name than its certificate's: %v", err)
	}
	cfg.TLS = &cassandra.TLS{CAFile: trust.CAFile, ServerName: "127.0.0.1"}
	if _, err := open(t, cfg); !strings.Contains(fmt.Sprint(err), "the table does not exist") {
		t.Errorf("with server_name: %v", err)
	}
}

func TestTheSchemaIsReadFromOneNodeWhateverTheConsistency(t *testing.T) {
	tb, _ := faultyTable(t, cassandra.Columns)
	tb.cfg.Consistency = "two"
	tb.say("LK", "hello")
	read(t, tb.open(), 1)
}

func TestALocalConsistencyKeepsToOneDataCentre(t *testing.T) {
	for consistency, strays := range map[string]bool{"quorum": true, "local_quorum": false} {
		tb, node := faultyTable(t, cassandra.Columns)
		far := cqltest.Start(t, cqltest.Options{})
		node.AddPeer("elsewhere")
		tb.cfg.Port, tb.cfg.Consistency = far.Port(), consistency
		_, err := open(t, tb.cfg)
		asked := strings.Contains(fmt.Sprint(err), "the table does not exist") // which only the far node lacks
		if err != nil && !asked || (asked || far.Connections() > 0) != strays {
			t.Errorf("at %s, the other data centre has %d connections, and Open gives %v", consistency, far.Connections(), err)
		}
	}
}

func TestMissingTableIsAwaitedAndAWrongOneIsFatal(t *testing.T) {
	tb, _ := faultyTable(t, cassandra.Columns)
	tb.cfg.Table = "other"
	if _, err := open(t, tb.cfg); !strings.Contains(fmt.Sprint(err), "other: the table does not exist") || source.IsFatal(err) {
		t.Errorf("Open with no table: %v", err)
	}
	tb.exec("CREATE TABLE " + tb.cfg.Keyspace + ".other (id text PRIMARY KEY, name text)")
	if _, err := open(t, tb.cfg); !strings.Contains(fmt.Sprint(err), "no column streamId") || !source.IsFatal(err) {
		t.Errorf("Open with another kind of table: %v", err)
	}
}

func TestPagesGrowForSmallRowsAndShrinkForLarge(t *testing.T) {
	for _, c := range []struct{ rows, size, lastPage int }{{200, 10, 1000}, {20, 1_000_000, 4}} {
		tb, node := faultyTable(t, cassandra.Columns)
		for i := range c.rows {
			tb.say(fmt.Sprint(i), strings.Repeat("x", c.size))
		}
		var last atomic.Int64
		node.Before(func(s cqltest.Statement) error {
			if s.Continued {
				last.Store(int64(s.PageSize))
			}
			return nil
		})
		read(t, tb.open(), c.rows)
		if got := last.Load(); got != int64(c.lastPage) {
			t.Errorf("rows of %d bytes came in a page of %d, want %d", c.size, got, c.lastPage)
		}
	}
}
