package main

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/ruletest"
	"github.com/tocsin/tocsin/internal/tlsconf/tlstest"
)

// An edit gives a file as someone else would have saved or typed it.
type edit func(t *testing.T, text string) string

func replacing(pairs ...string) edit {
	return func(t *testing.T, text string) string {
		for pair := range slices.Chunk(pairs, 2) {
			if !strings.Contains(text, pair[0]) {
				t.Fatalf("the file has no %q", pair[0])
			}
			text = strings.ReplaceAll(text, pair[0], pair[1])
		}
		return text
	}
}

func savedAs(e encoding.Encoding) edit {
	return func(t *testing.T, text string) string {
		saved, err := encoding.ReplaceUnsupported(e.NewEncoder()).String(text)
		if err != nil {
			t.Fatal(err)
		}
		return saved
	}
}

// outsideBlocks adds to the end of each line but those of a program, which is kept as written.
func outsideBlocks(more string) edit {
	program := regexp.MustCompile(`(\||CDATA\[|insert into.*;|root\..*)\n$`)
	return func(_ *testing.T, text string) string {
		var changed strings.Builder
		for line := range strings.Lines(text) {
			if !program.MatchString(line) {
				line = strings.TrimSuffix(line, "\n") + more + "\n"
			}
			changed.WriteString(line)
		}
		return changed.String()
	}
}

// waysToSave make no difference to a file of any kind.
func waysToSave() map[string]edit {
	return map[string]edit{
		"UTF-8 mark":       savedAs(unicode.UTF8BOM),
		"UTF-16LE":         savedAs(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":         savedAs(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"CRLF":             replacing("\n", "\r\n"),
		"blank lines":      outsideBlocks("\n"),
		"trailing spaces":  outsideBlocks("  "),
		"no final newline": func(_ *testing.T, text string) string { return strings.TrimSuffix(text, "\n") },
	}
}

// A typedReader returns what the runner makes of the files in the working directory.
type typedReader func(t *testing.T) (string, error)

func converting(files ...string) typedReader {
	return func(*testing.T) (string, error) {
		var native strings.Builder
		err := registry().Convert(&native, config.Options{Files: files})
		// Converting keeps the spelling of a number or a method, which the job does not.
		plainly := strings.NewReplacer(`"3"`, "3", `"True"`, "true", ": yes", ": true", ": put", ": PUT", "- post", "- POST", ": 1d", ": 24h")
		return plainly.Replace(native.String()), err
	}
}

func trying(args ...string) typedReader {
	return func(t *testing.T) (string, error) {
		out, err := exec.CommandContext(t.Context(), "tocsin", append([]string{"try"}, args...)...).CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%w: %s", err, out)
		}
		return string(out), nil
	}
}

func runningTests(*testing.T) (string, error) {
	suite, err := ruletest.Load(registry(), "native_test.yaml")
	if err != nil {
		return "", err
	}
	result := suite.Tests[0].Run()
	outcomes := result.Outcomes()
	for _, failure := range result.Failures {
		outcomes = append(outcomes, failure.String())
	}
	return strings.Join(outcomes, "\n"), nil
}

type typedKind struct {
	file string
	read typedReader
	// holds is part of the clean file's result.
	holds string
	// loosely says the same in other words.
	loosely edit
	// refused are edits by the message that they get.
	refused map[string]edit
}

func typedKinds() []typedKind {
	bam := converting("bam.yaml", "stream.json", "streams.xml", "plan.xml", "formatter.xml", "hive-site.xml")
	return []typedKind{
		{
			"native.yaml", converting("native.yaml"), "température > 30",
			replacing("PUT", "put", "attempts: 3", `attempts: "3"`, "true", "yes", "24h", "1d", "{X-Town: Zürich}", "{<<: &town {X-Town: Zürich}}"),
			map[string]edit{
				"timeout: must be a duration with its unit": replacing("24h", "90"),
				"X-Town: is repeated":                       replacing("Zürich", "Zürich, X-Town: Bern"),
				"x-town: is given twice":                    replacing("Zürich", "Zürich, x-town: Bern"),
				"X-Town: typographic quotes are not":        replacing("Zürich", "“Zürich”"),
				"‘ is a typographic quote":                  replacing("'Café'", "‘Café’"),
				"a second document starts here":             replacing("rules:", "---\nrules:"),
				"indented with spaces, and this is a tab":   replacing("  desk:", "\tdesk:"),
			},
		},
		{
			"history-processor.yaml", converting("history-processor.yaml"), "desk.invalid/café",
			replacing("PUT", "put", "6379", `"6379"`, "true", `"True"`, "RETRIES: 2", `RETRIES: "2"`, "GROUP: desk", "<<: {GROUP: desk}"),
			map[string]edit{
				"REDIS.PORT: is repeated":    replacing("  PORT", "  PORT: 1\n  PORT"),
				"REDIS.port: is given twice": replacing("  PORT", "  port: 1\n  PORT"),
			},
		},
		{
			"job.yaml", converting("job.yaml"), "this.température",
			replacing("PUT", "put", "POST", "post", "retries: 4", `retries: "4"`, "type: pipeline", "type: Pipeline"),
			map[string]edit{"verb: is repeated": replacing("retries: 4", "verb: POST")},
		},
		{
			"cepheus.json", converting("cepheus.json"), "Étage",
			replacing("true", `"True"`, "\n  ", "\n\t"),
			map[string]edit{
				"host: is repeated":          replacing(`"host"`, `"host": "", "host"`),
				"typographic quotes are not": replacing(`"host"`, "“host”"),
				"this is not JSON":           replacing(`"Un",`, `"Un"`),
			},
		},
		{
			"canal.yaml", converting("canal.yaml"), "Événements.Events",
			replacing("PERIOD: 7", `PERIOD: "7"`, "true", "On"),
			map[string]edit{"PULSAR_URL: is repeated": replacing("REDUNDANCY_POLL_PERIOD", "PULSAR_URL")},
		},
		{
			"bam.yaml", bam, "port: 9044",
			replacing("Offset: 2", `Offset: "2"`, "false", "No"),
			map[string]edit{"portOffset: is repeated": replacing("externalCassandra", "portOffset")},
		},
		{
			"stream.json", bam, "température: int",
			replacing("INT", "Integer", "STRING", "string"),
			map[string]edit{"the field lieu is repeated": replacing("température", "lieu")},
		},
		{
			"streams.xml", bam, "高温_1_0_0",
			replacing(`"STRING"`, "'String'", "  ", "\t"),
			map[string]edit{
				"the attribute name is repeated": replacing(`type=`, `name="a" type=`),
				"the property café is repeated":  replacing("<payloadData>", `<payloadData><property name="café" type="int"/>`),
				"put it between straight quotes": replacing(`"STRING"`, "“STRING”"),
			},
		},
		{
			"plan.xml", bam, "from Été_Tiède select café insert into 高温_1_0_0",
			replacing("UTF-8", "ISO-8859-1", "<![CDATA[", "", "]]>", "", " > ", " &gt; "),
			map[string]edit{
				"write a plain < as &lt;":       replacing("<![CDATA[", "", "]]>", "", " > ", " < "),
				"<importedStreams> is repeated": replacing("<queryE", "<importedStreams/><queryE"),
			},
		},
		{
			"formatter.xml", bam, "subject: Été",
			replacing(`"email"`, `"Email"`, `"text"`, `"TEXT"`),
			map[string]edit{
				"the property email.address is repeated": replacing("email.subject", "email.address"),
				"<inline> holds only text":               replacing("Chaud", "<b>Chaud</b>"),
			},
		},
		{
			"hive-site.xml", bam, "username: rené",
			replacing("rené", "\n  ren&#233;\n"),
			map[string]edit{
				"receiver.username is repeated; it is first set on line 2": replacing(".password", ".username"),
				"<value> is repeated":      replacing("<value>unused", "<value>a</value><value>b"),
				"write a plain & as &amp;": replacing("unused", "un&used"),
			},
		},
		{
			"native_test.yaml", runningTests, "desk",
			replacing("PUT", "put", "+01:00", "+0100", "event: {lieu: Café", "event: {lieu: &place Café", "body: {lieu: Café}", "body: {lieu: *place}"),
			map[string]edit{"lieu: is repeated": replacing("température", "lieu")},
		},
		{"lines.jsonl", trying("native.yaml", "lines.jsonl"), "https://xn--bcher-kva.example/gr%C3%B6%C3%9Fe", nil, nil},
		{"array.json", trying("job.yaml", "array.json"), `degrés\":32`, nil, nil},
		{"pretty.json", trying("history-processor.yaml", "pretty.json"), `"lieu":"Café"`, nil, nil},
	}
}

func typedFiles(t *testing.T) map[string]string {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/typed.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

func saveFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFilesAsPeopleTypeThem(t *testing.T) {
	clean := typedFiles(t)
	t.Chdir(t.TempDir())
	for name, text := range clean {
		saveFile(t, name, text)
	}
	for _, kind := range typedKinds() {
		t.Run(kind.file, func(t *testing.T) {
			defer saveFile(t, kind.file, clean[kind.file])
			want, err := kind.read(t)
			if err != nil || !strings.Contains(want, kind.holds) {
				t.Fatalf("the clean file gives %v, and no %q in:\n%s", err, kind.holds, want)
			}
			for name, change := range kind.harmless() {
				saveFile(t, kind.file, change(t, clean[kind.file]))
				if got, err := kind.read(t); err != nil || got != want {
					t.Errorf("%s: got %v and\n%s\nwant\n%s", name, err, got, want)
				}
			}
			for cause, change := range kind.mistaken() {
				saveFile(t, kind.file, change(t, clean[kind.file]))
				message := regexp.MustCompile(regexp.QuoteMeta(kind.file) + `:\d+:.*` + regexp.QuoteMeta(cause))
				if _, err := kind.read(t); err == nil || !message.MatchString(err.Error()) {
					t.Errorf("got %v, want the file, the line and %q", err, cause)
				}
			}
		})
	}
}

func (k typedKind) harmless() map[string]edit {
	edits := waysToSave()
	switch filepath.Ext(k.file) {
	case ".yaml":
		edits["comments"] = outsideBlocks(" # à revoir")
	case ".xml":
		edits["comments"] = outsideBlocks("<!-- à revoir -->")
	}
	if k.loosely != nil {
		edits["loosely"] = k.loosely
	}
	return edits
}

func (k typedKind) mistaken() map[string]edit {
	edits := map[string]edit{"save the file as UTF-8": savedAs(charmap.Windows1252)}
	maps.Copy(edits, k.refused)
	return edits
}

func TestAPostedConfigurationAsPeopleSaveIt(t *testing.T) {
	s := newSite(t)
	s.runEmpty()
	clean := s.local(typedFiles(t)["cepheus.json"])
	s.post(clean)
	want := s.want(http.StatusOK, "Étage", http.MethodGet, configPath, "")
	for _, change := range waysToSave() {
		s.want(http.StatusOK, "", http.MethodDelete, configPath, "")
		s.post(change(t, clean))
		s.want(http.StatusOK, want, http.MethodGet, configPath, "")
	}
	s.want(http.StatusBadRequest, "posted:3:22: this is not UTF-8", http.MethodPost, configPath, savedAs(charmap.Windows1252)(t, clean))
	s.want(http.StatusBadRequest, "is repeated", http.MethodPost, configPath, replacing(`"host"`, `"host": "", "host"`)(t, clean))
	s.stop()
}

func TestCertificatesAndKeysAsPeopleSaveThem(t *testing.T) {
	files := tlstest.New(t)
	clean := map[string]string{}
	for _, path := range []string{files.CAFile, files.CertFile, files.KeyFile} {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		clean[path] = string(text)
	}
	for name, change := range waysToSave() {
		for path, text := range clean {
			saveFile(t, path, change(t, text))
		}
		if _, err := files.Load(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestVariablesKeepNoLineEndFromTheirFile(t *testing.T) {
	for _, environ := range [][]string{
		{"MYSQL_DSN=canal@tcp(db.invalid:3306)/\r", "PULSAR_URL=pulsar://broker.invalid:6650\r\n", "MYSQL_MODE=poll\n"},
		{"RX.REDIS.HOST=redis.invalid\r", "RX.ALERTING.ALLOWED=true\r", "RX.ALERTING.RULES.0.ALLOWED=true\r", "RX.ALERTING.RULES.0.CONDITION=true\r",
			"RX.ALERTING.RULES.0.CONSUMER.GROUP=desk\r", "RX.ALERTING.RULES.0.CONSUMER.STREAM_NAME=rooms\r",
			"RX.ALERTING.RULES.0.DESTINATIONS.HTTP.0.METHOD=PUT\r", "RX.ALERTING.RULES.0.DESTINATIONS.HTTP.0.URL=http://desk.invalid/\r"},
	} {
		var native strings.Builder
		if err := registry().Convert(&native, config.Options{Environ: environ}); err != nil || strings.Contains(native.String(), `\r`) {
			t.Errorf("got %v and\n%s", err, &native)
		}
	}
}

func TestAPatternOfBAMFilesPassesOverHiddenOnes(t *testing.T) {
	clean := typedFiles(t)
	t.Chdir(t.TempDir())
	for _, name := range []string{"stream.json", "streams.xml", "plan.xml", "formatter.xml"} {
		saveFile(t, name, clean[name])
	}
	saveFile(t, ".DS_Store", "\x00\x00\x00\x01Bud1")
	saveFile(t, ".bam.yaml", clean["bam.yaml"]+`  files: ["*"]`)
	if _, err := converting(".bam.yaml")(t); err != nil {
		t.Error(err)
	}
}
