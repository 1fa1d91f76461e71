package webhook

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/redact"
)

const defaultAddress = "127.0.0.1:8080"

// Config says where to listen and whom to believe.
type Config struct {
	// Address is a host and port, by default 127.0.0.1:8080. A port alone, with or
	// without its colon, means every interface.
	Address string `yaml:"address,omitempty" validate:"excluded_with=NoListener"`
	// Path is the only path that takes events. By default any does.
	Path string `yaml:"path,omitempty"`
	// Methods are those that may carry events, by default POST.
	Methods []string `yaml:"methods,omitempty" validate:"dive,oneofci=POST PUT PATCH DELETE GET"`
	// MaxBytes limits a body, both as it is sent and once it is decompressed.
	// It is 4 MiB by default and 16 MiB at most.
	MaxBytes int `yaml:"max_bytes,omitempty" file:"positive"`
	// Timeout is how long a client has to send a request, the engine to begin on it,
	// and the client to take the reply: by default 10 s for each.
	Timeout time.Duration `yaml:"timeout,omitempty" file:"positive"`
	// Token, if set, must come with each request as "Authorization: Bearer TOKEN".
	Token string `yaml:"token,omitempty"`
	// Username and Password, if set, must come with each request by basic authentication.
	Username string `yaml:"username,omitempty" validate:"required_with=Password,excluded_with=Token"`
	Password string `yaml:"password,omitempty" validate:"required_with=Username"`
	// Secrets, if set, are Standard Webhooks secrets, each whsec_ and then base64.
	// One of them must have signed each request.
	Secrets []string `yaml:"secrets,omitempty"`
	// TLS makes the listener speak HTTPS.
	TLS TLS `yaml:"tls,omitempty" validate:"-"`
	// Headers names the request headers to keep with each event. By default only
	// traceparent and tracestate are, since any other might hold a credential.
	Headers []string `yaml:"headers,omitempty"`

	// NoListener is for a host that mounts the [Source] in its own server.
	NoListener bool `yaml:"-"`
	// Pool lets the sources that are given it share an address, with different paths.
	Pool *Pool `yaml:"-" validate:"-"`
}

// TLS has the listener's CertFile and KeyFile, and a ClientCAFile if it demands
// certificates of its clients. They are documented at [httpserve.TLS].
type TLS = httpserve.TLS

// A Pool holds the listeners that sources share. The zero value is ready for use.
type Pool = httpserve.Pool

// check finds the mistakes that are not the server's to find.
func (c *Config) check() error {
	errs := []error{check.Struct(*c)}
	if c.NoListener && c.TLS != (TLS{}) {
		errs = append(errs, check.Fieldf("tls", "cannot be set together with NoListener"))
	}
	if token := strings.TrimSpace(c.Token); c.Token != "" && (token == "" || !httpguts.ValidHeaderFieldValue(token)) {
		errs = append(errs, check.Fieldf("token", "must be one line of text that is not blank"))
	}
	if strings.Contains(c.Username, ":") {
		errs = append(errs, check.Fieldf("username", "cannot hold a colon"))
	}
	for i, name := range c.Headers {
		if field := fmt.Sprintf("headers[%d]", i); !httpguts.ValidHeaderFieldName(name) {
			errs = append(errs, check.Fieldf(field, "is not the name of a header"))
		} else if redact.IsSecretName(name) {
			errs = append(errs, check.Fieldf(field, "%s carries a credential, which would be stored with the event", name))
		}
	}
	return errors.Join(errs...)
}

func (c *Config) server() httpserve.Config {
	cfg := httpserve.Config{
		Path: c.Path, MaxBytes: c.MaxBytes, Timeout: c.Timeout, TLS: c.TLS, Pool: c.Pool,
		Authenticates: c.Token != "" || c.Username != "" || len(c.Secrets) > 0,
	}
	if !c.NoListener {
		cfg.Address = cmp.Or(c.Address, defaultAddress)
	}
	return cfg
}

func (c *Config) methods() []string {
	if len(c.Methods) == 0 {
		return []string{http.MethodPost}
	}
	methods := make([]string, len(c.Methods))
	for i, method := range c.Methods {
		methods[i] = strings.ToUpper(method)
	}
	return methods
}
