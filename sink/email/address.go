package email

import (
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/recipient"
	"github.com/tocsin/tocsin/sink"
)

const (
	maxAddress        = 254  // bytes; RFC 5321
	maxWrittenAddress = 1000 // with a name
)

// Recipients returns the addresses in n's arguments "to", or else the configured
// ones. Each argument is one address and is never split, as its text may have come
// from an event. A wrong one among right ones is returned too, for Send to refuse.
func (s *Sink) Recipients(n sink.Notification) ([]string, error) {
	return s.orConfigured(recipient.Parser(bareAddress).Split(n))
}

func (s *Sink) orConfigured(named []string, err error) ([]string, error) {
	switch {
	case err != nil:
		return nil, fmt.Errorf("email: to: %w", err)
	case named != nil:
		return named, nil
	case len(s.to) == 0:
		return nil, errors.New(`email: no recipient: the sink has no "to", and the action's is absent or names a value that the event lacks`)
	default:
		return slices.Clone(s.to), nil
	}
}

func bareAddress(text string) (string, error) {
	address, err := parseAddress(text)
	if err != nil {
		return "", err
	}
	return address.Address, nil
}

// configuredRecipients reads [Config.To], where a comma is the operator's own.
func configuredRecipients(entries []string) ([]string, error) {
	var recipients []string
	var errs []error
	for i, entry := range entries {
		field := fmt.Sprintf("to[%d]", i)
		list, err := mail.ParseAddressList(strings.TrimSpace(entry))
		if err != nil {
			errs = append(errs, check.Fieldf(field, "%.80q is not an address or a list of them: %w", entry, err))
		}
		for _, address := range list {
			if err := normalize(address); err != nil {
				errs = append(errs, &check.FieldError{Field: field, Err: err})
			}
			recipients = append(recipients, address.Address)
		}
	}
	slices.Sort(recipients)
	return slices.Compact(recipients), errors.Join(errs...)
}

// parseAddress accepts exactly one address, with or without a name.
func parseAddress(text string) (*mail.Address, error) {
	text = strings.TrimSpace(text)
	if len(text) > maxWrittenAddress || strings.ContainsFunc(text, unicode.IsControl) {
		return nil, fmt.Errorf("%.80q is not one address: it is too long or holds a control character", text)
	}
	address, err := mail.ParseAddress(text)
	if err != nil {
		return nil, fmt.Errorf("%.80q is not one address: %w", text, err)
	}
	return address, normalize(address)
}

// normalize spells the domain as DNS does, and refuses what servers read in different ways.
func normalize(address *mail.Address) error {
	local, domain := splitAddress(address.Address)
	if !strings.HasPrefix(domain, "[") {
		var err error
		if domain, err = idna.Lookup.ToASCII(domain); err != nil {
			return fmt.Errorf("%.80q has a bad domain: %w", address.Address, err)
		}
	}
	address.Address = local + "@" + domain
	if len(address.Address) > maxAddress {
		return fmt.Errorf("%.80q is longer than %d bytes", address.Address, maxAddress)
	}
	if bare := (mail.Address{Address: address.Address}); strings.Contains(bare.String(), `"`) {
		return fmt.Errorf("%.80q needs quotes before the @, which is not supported", address.Address)
	}
	return nil
}

func splitAddress(address string) (local, domain string) {
	at := strings.LastIndexByte(address, '@')
	return address[:at], address[at+1:]
}
