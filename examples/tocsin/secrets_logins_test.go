package main

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/internal/smpptest"
)

func TestSecretsThatADatabaseRefusesStayHidden(t *testing.T) {
	t.Parallel()
	for _, flavor := range []mysqltest.Flavor{mysqltest.MariaDB, mysqltest.MySQL} {
		t.Run(string(flavor), func(t *testing.T) {
			g := newGarden(t)
			db, password := mysqltest.Start(t, flavor), g.plant("<P>")
			db.Exec("CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL)")
			db.Exec("CREATE USER me IDENTIFIED BY '" + password + "'")
			db.Exec("GRANT ALL ON *.* TO me")
			job := func(dsn, more string) string {
				return g.write("job.yaml", fmt.Sprintf("drain_timeout: 100ms\nsources: {in: {mysql: {dsn: %q, tables: [t]%s}}}\n", dsn, more)+
					"sinks: {out: {log: {}}}\nrules: [{from: in, send: [{to: out}]}]\n")
			}
			refused := func(w *watched) {
				w.awaitLog("Access denied")
				w.end("check the user and the password")
			}

			// A refusal stops the runner, so its pages are searched while the password is still right.
			w := g.run(nil, job(db.DSNFor("me", password), ""))
			w.awaitLog("following the binary log")
			w.searchPages()
			db.Exec("SET sql_log_bin = 0")
			db.Exec("ALTER USER me IDENTIFIED BY 'another'")
			db.Restart()
			refused(w)

			asURL := url.URL{Scheme: "mysql", User: url.UserPassword("me", password), Host: db.Addr, Path: mysqltest.Database}
			refused(g.run(nil, job(asURL.String(), ", snapshot: true")))
			refused(g.run([]string{"DSN=" + db.DSNFor("me", password)}, job("${DSN}", ", mode: poll, changed_at: at")))
		})
	}
}

func TestSecretsThatAnSMPPServerRefusesStayHidden(t *testing.T) {
	g := newGarden(t)
	const refusal = "ESME_RINVPASWD"
	job := g.write("job.yaml", fmt.Sprintf(`drain_timeout: 100ms
sources: {in: {webhook: {address: "127.0.0.1:0"}}}
sinks: {texts: {sms: {to: ["+15550100"], smpp: {address: %q, system_id: %s, password: %q}}}}
rules: [{name: all, from: in, send: [{to: texts, body: "{{ text }}", retry: {attempts: 1}}]}]
`, smpptest.Start(t).Addr, smpptest.SystemID, g.secret("the SMPP password")[:pieceBytes]))
	w := g.run(nil, job)
	for event := range strings.Lines(someEvents) {
		g.search("the webhook", ask(t, "POST", "http://"+w.address(`listening source=in`), event))
	}
	w.searchDeadLetters(refusal)
	w.searchPages()
	w.end(refusal)
	g.command(nil, refusal, "send", job, "--rule", "all", `{"text":"one"}`)
}
