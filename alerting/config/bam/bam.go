// Package bam reads the files of WSO2 BAM's notifications as a job: stream definitions,
// execution plans, event formatters and hive-site.xml, with a file of settings beside them.
//
// The registry needs the sources "cassandra" and "webhook_router", the sinks "email"
// and "sms", the language "siddhi" and the template "formatter".
package bam

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/document"
)

var tenantName = regexp.MustCompile(`^\w[\w.-]*$`)

// Format returns the format, for [config.Registry.Formats].
func Format() config.Format {
	return config.Format{
		Name: "WSO2 BAM",
		Keys: []string{
			"bam", "payloadData", "metaData", "streamDefinition", "streamDefinitions", "streamManagerConfiguration",
			"executionPlan", "eventFormatter", "configuration",
		},
		Extension: xmlExtension, Parse: parseXML, Translate: translate,
	}
}

type settings struct {
	Disabled   *document.Node `yaml:"disable.notification.task"`
	PortOffset *document.Node `yaml:"portOffset"`
	External   *document.Node `yaml:"externalCassandra"`
	// These four are the drivers' own settings.
	Cassandra *document.Node `yaml:"cassandra"`
	Receiver  *document.Node `yaml:"receiver"`
	Email     *document.Node `yaml:"email"`
	SMS       *document.Node `yaml:"sms"`

	Files   patterns                  `yaml:"files"`
	Tenants map[string]tenantSettings `yaml:"tenants"`
}

type tenantSettings struct {
	Keyspace *document.Node `yaml:"keyspace"`
	Files    patterns       `yaml:"files"`
}

type patterns []document.Located[string]

// A job collects the sections of the native document, and the mistakes on the way.
type job struct {
	in config.Input
	settings
	at                 document.Place
	polling, receiving bool
	port               *document.Node

	sources, streams, sinks, statements, rules []*document.Node
	// identifiers holds what each name that statements use stands for.
	identifiers map[string]string
	mistakes    []error
	warnings    []string
}

func translate(in config.Input) (config.Translation, error) {
	if len(in.Files) == 0 {
		return config.Translation{}, nil
	}
	j := &job{in: in, at: document.Place{Origin: in.Files[0].Origin}, identifiers: map[string]string{}}
	var own *document.Node
	var files []*document.Node
	for _, file := range in.Files {
		switch {
		case !file.Has("bam"):
			files = append(files, file)
		case own != nil:
			j.report(file.Errorf("the settings are already at %s", own.Position()))
		default:
			own = file.Need("bam")
			var whole struct {
				BAM settings `yaml:"bam"`
			}
			j.report(document.Decode(file, &whole))
			j.settings, j.at = whole.BAM, own.Place
		}
	}
	j.readSwitches()
	j.addTenant("", nil, append(files, j.read(j.Files)...))
	j.addTenants(own.Get("tenants"))
	if j.Receiver != nil && !j.receiving && len(j.mistakes) == 0 {
		j.report(j.Receiver.Errorf("needs hive-site.xml among the files, for its user name and password"))
	}
	if len(j.rules) == 0 && len(j.mistakes) == 0 {
		j.report(j.at.Errorf("the job has no <eventFormatter>, so it would send nothing"))
	}
	if len(j.mistakes) > 0 { // what follows from them would be told in terms that the user never wrote
		return config.Translation{}, document.Join(j.mistakes...)
	}
	native := document.NewMap(j.at, "",
		document.NewMap(j.at, "sources", j.sources...), document.NewMap(j.at, "streams", j.streams...),
		document.NewList(j.at, "statements", j.statements...),
		document.NewMap(j.at, "sinks", j.sinks...), document.NewList(j.at, "rules", j.rules...),
	)
	return config.Translation{Native: native, Warnings: j.warnings}, nil
}

func (j *job) addTenants(written *document.Node) {
	// Two pollers of one table would take each other's rows.
	polled := map[string]bool{}
	if len(j.rules) > 0 {
		polled[strings.ToLower(cmp.Or(j.Cassandra.Get("keyspace").Value(), defaultKeyspace))] = true
	}
	for _, entry := range written.All() {
		t := j.Tenants[entry.Key]
		switch keyspace := strings.ToLower(t.Keyspace.Value()); {
		case !tenantName.MatchString(entry.Key):
			j.report(entry.AtKey().Errorf("a tenant's name has only the letters A to Z, digits, dots, hyphens and underscores"))
		case keyspace == "" || polled[keyspace]:
			j.report(entry.Need("keyspace").Errorf("must name a keyspace that no other tenant has"))
		default:
			polled[keyspace] = true
			j.addTenant(entry.Key, t.Keyspace, j.read(t.Files))
		}
	}
}

func (j *job) read(all patterns) (files []*document.Node) {
	for _, pattern := range all {
		if pattern.Node == nil {
			continue
		}
		paths, err := j.glob(steering(j, pattern.Node, ""))
		if err != nil || len(paths) == 0 {
			j.report(pattern.Node.Locate(cmp.Or(err, errors.New("matches no file"))))
		}
		for _, path := range paths {
			file, err := j.in.ReadFile(path)
			if j.report(err); err == nil {
				files = append(files, file)
			}
		}
	}
	return files
}

// glob passes over hidden files, as a shell does: editors, macOS and Kubernetes put them beside the real ones.
func (j *job) glob(pattern string) ([]string, error) {
	isHidden := func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
	paths, err := j.in.Glob(pattern)
	if isHidden(pattern) {
		return paths, err
	}
	return slices.DeleteFunc(slices.Clone(paths), isHidden), err
}

// readSwitches lets a variable override the file, as a system property does in BAM.
func (j *job) readSwitches() {
	disabled := cmp.Or(j.in.Variable("disable.notification.task"), j.in.Variable("DISABLE_NOTIFICATION_TASK"), j.Disabled)
	if j.polling = !steering(j, disabled, false); !j.polling {
		j.warnings = append(j.warnings, "disable.notification.task is set, so this node does not poll Cassandra")
	}
	written := cmp.Or(j.in.Variable("portOffset"), j.PortOffset)
	if offset, external := steering(j, written, 0), steering(j, j.External, false); offset != 0 && !external {
		j.port = document.NewInt(written.Place, "port", steering(j, j.Cassandra.Get("port"), cqlPort)+offset)
	}
}

// steering returns the value of a setting on which the translation depends.
func steering[T any](j *job, written *document.Node, value T) T {
	if written != nil {
		expanded, err := j.in.Expand(written)
		if j.report(err); err == nil {
			j.report(document.Decode(expanded, &value))
		}
	}
	return value
}

func (j *job) report(err error) {
	if err != nil {
		j.mistakes = append(j.mistakes, err)
	}
}

// need returns the text of an attribute or key, and reports its lack.
func (j *job) need(n *document.Node, key string) string {
	if n.Get(key).Value() == "" {
		j.report(n.Errorf("%s needs %q", cmp.Or(n.Key, "this"), key))
	}
	return n.Get(key).Value()
}

// literal is text in which ${ has no meaning.
func literal(at document.Place, key, text string) *document.Node {
	return document.NewText(at, key, strings.ReplaceAll(text, "${", "$${"))
}
