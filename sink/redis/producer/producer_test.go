package producer_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/sink/redis/producer"
	"github.com/tocsin/tocsin/source"
	redissource "github.com/tocsin/tocsin/source/redis"
)

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// events returns what a rule on the stream would see, with the time at timePath,
// which must be the present, replaced by NOW.
func events(t *testing.T, conn producer.Connection, stream, timePath string) string {
	t.Helper()
	src := must(redissource.New(redissource.Config{Connection: conn, Stream: stream, Group: "g"}))(t)
	defer src.Close()
	messages := make([]source.Message, 10)
	var lines []string
	for _, m := range messages[:must(src.Read(t.Context(), messages))(t)] {
		stamp := must(event.Parse(m.Data))(t).Get(event.MustPath(timePath))
		if at, ok := stamp.Time(); !ok || time.Since(at).Abs() > time.Minute {
			t.Errorf("%s is not the present in %s", timePath, m.Data)
		}
		lines = append(lines, strings.Replace(string(m.Data), stamp.String(), "NOW", 1))
	}
	return strings.Join(lines, "\n")
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "service.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadDumperConfig(t *testing.T) {
	const file = "DATABASE: {HOST: db}\nSTREAM_DUMPING:\n  DELETE: true # on\n  UPDATE: false\n  CREATE: true\n" +
		"  STREAM_NAME: changes\n  STREAM_LENGTH: 500\n  RESULT_KEY: row\n  TIMESTAMP_KEY: at\n"
	const whole = `RX.STREAM_DUMPING=json:{"DELETE":true,"CREATE":true,"STREAM_NAME":"changes","STREAM_LENGTH":500,"RESULT_KEY":"row","TIMESTAMP_KEY":"at"}`
	full := producer.DumperConfig{Delete: true, Create: true, StreamName: "changes", StreamLength: 500, ResultKey: "row", TimestampKey: "at"}
	changed := full
	changed.Delete, changed.StreamLength = false, 7
	overrides := []string{"RX.STREAM_DUMPING.DELETE=false", "RX.STREAM_DUMPING.STREAM_LENGTH=7"}

	tests := []struct {
		name, file string
		environ    []string
		want       producer.DumperConfig
	}{
		{"nothing", "", nil, producer.DumperConfig{}},
		{"no section", "DATABASE: {}\n", nil, producer.DumperConfig{}},
		{"file", file, []string{"RX.OTHER=json:{", "QX.STREAM_DUMPING.DELETE=false"}, full},
		{"file saved on Windows", "\uFEFF" + strings.ReplaceAll(file, "\n", "\r\n"), nil, full},
		{"variable", "", []string{whole}, full},
		{"variable with a spare brace", "", []string{whole + "}"}, full},
		{"keys over a file", file, overrides, changed},
		{"keys over a variable", "", append(overrides, whole), changed},
	}
	for _, tt := range tests {
		path := ""
		if tt.file != "" {
			path = writeFile(t, tt.file)
		}
		if got, err := producer.LoadDumperConfig(path, "RX", tt.environ); err != nil || !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s: got %+v, %v, want %+v", tt.name, got, err, tt.want)
		}
	}
}

func TestLoadDumperConfigNamesEveryMistake(t *testing.T) {
	path := writeFile(t, "STREAM_DUMPING:\n  DELTE: true\n  CREATE: true\n  STREAM_LENGTH: -1\n  TIMESTAMP_KEY: action\n")
	_, err := producer.LoadDumperConfig(path, "RX", []string{"RX.STREAM_DUMPING.UPDATE=perhaps"})
	for _, want := range []string{
		`service.yaml:2:3: STREAM_DUMPING.DELTE: unknown key; did you mean "DELETE"?`,
		"service.yaml:4:18: STREAM_DUMPING.STREAM_LENGTH: must be at least 0",
		`TIMESTAMP_KEY: cannot be "action"`, "STREAM_NAME: is required", "RX.STREAM_DUMPING.UPDATE",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, path := range []string{path + ".missing", writeFile(t, "- a list\n")} {
		if _, err := producer.LoadDumperConfig(path, "RX", nil); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want an error that names %s", err, path)
		}
	}
}

func TestDumperRecordsTheActionsThatAreOn(t *testing.T) {
	conn := redistest.Start(t).Config()
	dumper := must(producer.NewDumper(producer.DumperConfig{Connection: conn, Create: true, Delete: true, StreamName: "s", StreamLength: 2}))(t)
	defer dumper.Close()
	for _, action := range []producer.Action{producer.Delete, producer.Create, producer.Update, producer.Read, producer.Delete} {
		if err := dumper.Dump(t.Context(), action, json.RawMessage(`{"id": "CPE1", "big": 9007199254740993}`)); err != nil {
			t.Fatal(err)
		}
	}
	const want = `{"dbservice_data":{"action":"CREATE","id":"CPE1","big":9007199254740993,"ts":NOW}}
{"dbservice_data":{"action":"DELETE","id":"CPE1","big":9007199254740993,"ts":NOW}}`
	if got := events(t, conn, "s", "dbservice_data.ts"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDumperRefusals(t *testing.T) {
	server := redistest.Start(t)
	dumper := must(producer.NewDumper(producer.DumperConfig{Connection: server.Config(), Create: true, StreamName: "s", TimestampKey: "at"}))(t)
	defer dumper.Close()
	for want, record := range map[string]any{
		"not a JSON object": []int{1},
		`member "action"`:   map[string]int{"action": 1},
		`member "at"`:       map[string]int{"at": 1},
		"unsupported type":  make(chan int),
	} {
		if err := dumper.Dump(t.Context(), producer.Create, record); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := dumper.Dump(t.Context(), "create", struct{}{}); err == nil {
		t.Error("an unknown action was passed over in silence")
	}
	if n := server.Client.XLen(t.Context(), "s").Val(); n != 0 {
		t.Errorf("%d entries were written", n)
	}
}

func TestADumperThatIsOffNeedsNoRedis(t *testing.T) {
	dumper := must(producer.NewDumper(producer.DumperConfig{}))(t)
	if err := errors.Join(dumper.Dump(t.Context(), producer.Delete, struct{}{}), dumper.Close()); err != nil {
		t.Error(err)
	}
}

func TestNotifierSendsEachType(t *testing.T) {
	conn := redistest.Start(t).Config()
	notifier := must(producer.NewNotifier(producer.NotifierConfig{Connection: conn}))(t)
	defer notifier.Close()
	device := producer.Device{
		SerialNumber: "CPE1",
		FirstSeen:    time.Unix(1700000000, 0),
		LastInform:   map[string]string{"Device.Version": "1.10"},
		Fields:       map[producer.Field]any{producer.LastRetryCount: 0, producer.MAC: "not asked for"},
	}
	for _, input := range []string{
		`{"notification_type": "DeviceRegistration"}`,
		`{"notification_type": "DeviceInform"}`,
		`{"notification_type": "Custom", "custom_fields": ["customparams.SYSTEM.LAST_RETRY_COUNT", "firstseen", "ip"]}`,
	} {
		if err := notifier.Send(t.Context(), must(producer.ParseRequest([]byte(input)))(t), device); err != nil {
			t.Fatal(err)
		}
	}
	const end = `","SerialNumber":"CPE1","Timestamp":NOW}}`
	const want = `{"notification":{"Data":{"DeviceRegistrationTime":1700000000},"NotificationType":"DeviceRegistration` + end + `
{"notification":{"Data":{"LastInform":{"Device.Version":"1.10"}},"NotificationType":"DeviceInform` + end + `
{"notification":{"Data":{"customparams.SYSTEM.LAST_RETRY_COUNT":0,"firstseen":1700000000,"ip":null},"NotificationType":"Custom` + end
	if got := events(t, conn, "notifications", "notification.Timestamp"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	for want, request := range map[string]producer.Request{
		"no SerialNumber":            {Type: producer.DeviceInform},
		"no FirstSeen":               {Type: producer.DeviceRegistration},
		"custom_fields: is required": {Type: producer.Custom},
	} {
		if err := notifier.Send(t.Context(), request, producer.Device{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestParseRequestRefusals(t *testing.T) {
	for input, want := range map[string]string{
		``:                                "notification_type: is required",
		`{"notification_type": "Reboot"}`: "must be one of DeviceRegistration, DeviceInform, Custom",
		`{"notification_type": "Custom"}`: "custom_fields: is required for a Custom notification",
		`{"notification_type": "Custom", "custom_fields": []}`:           "custom_fields: is required",
		`{"notification_type": "Custom", "custom_fields": ["password"]}`: `"password" is not a device field; use one of`,
		`{"notification_type": "DeviceInform", "custom_field": ["mac"]}`: `did you mean "custom_fields"?`,
	} {
		if _, err := producer.ParseRequest([]byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", input, err, want)
		}
	}
}
