package sms

import (
	"net/http"
	"time"

	httpsink "github.com/tocsin/tocsin/sink/http"
)

// Config describes a gateway, in exactly one of SMPP and Twilio, and whom to text.
type Config struct {
	// SMPP and Twilio are the gateways, of which exactly one is set.
	SMPP   *SMPP   `yaml:"smpp,omitempty"`
	Twilio *Twilio `yaml:"twilio,omitempty"`
	// To lists phone numbers, one to an item. A notification's Args "to" replace them.
	To []string `yaml:"to,omitempty"`
	// MaxParts is how many messages one text may take; a longer one is cut and
	// ends in "...". It defaults to 10, which is also the most for Twilio.
	MaxParts int `yaml:"max_parts,omitempty" validate:"gte=0,lte=255" file:"positive"`
	// Timeout bounds connecting, and the wait for each reply. It defaults to 15s.
	Timeout time.Duration `yaml:"timeout,omitempty" validate:"gte=0s" file:"positive"`
}

// SMPP describes an account at an SMPP 3.4 server.
type SMPP struct {
	// Address is a host and port. The port defaults to 2775, or 3550 with TLS.
	Address string `yaml:"address,omitempty" validate:"required"`
	// SystemID, Password and SystemType are the account.
	SystemID   string `yaml:"system_id,omitempty" validate:"required"`
	Password   string `yaml:"password,omitempty"`
	SystemType string `yaml:"system_type,omitempty"`
	// From is a phone number, or a name of up to 11 characters. By default the server chooses.
	From string `yaml:"from,omitempty"`
	// TLS, even if empty, encrypts the connection.
	TLS *TLS `yaml:"tls,omitempty"`
	// Window is how many messages may await their replies at once. It defaults to 10.
	Window int `yaml:"window,omitempty" validate:"gte=0,lte=1000" file:"positive"`
	// EnquireLink is the time between checks of the connection. It defaults to 30s.
	EnquireLink time.Duration `yaml:"enquire_link,omitempty" validate:"gte=0s" file:"positive"`
}

// Twilio describes an account at Twilio.
type Twilio struct {
	// AccountSID and AuthToken are the account.
	AccountSID string `yaml:"account_sid,omitempty" validate:"required"`
	AuthToken  string `yaml:"auth_token,omitempty" validate:"required"`
	// From is a phone number or a name. It or MessagingServiceSID is required.
	From                string `yaml:"from,omitempty"`
	MessagingServiceSID string `yaml:"messaging_service_sid,omitempty"`
	// URL is the root of the API. It defaults to https://api.twilio.com.
	URL string `yaml:"url,omitempty"`

	// TLS, Proxy, Pool and Client are as in [httpsink.Config].
	TLS    TLS            `yaml:"tls,omitempty"`
	Proxy  string         `yaml:"proxy,omitempty"`
	Pool   *httpsink.Pool `yaml:"-" validate:"-"`
	Client *http.Client   `yaml:"-" validate:"-"`
}

// TLS says how to trust a server and which client certificate to show it.
type TLS = httpsink.TLS

const (
	defaultMaxParts    = 10
	defaultTimeout     = 15 * time.Second
	defaultWindow      = 10
	defaultEnquireLink = 30 * time.Second
)
