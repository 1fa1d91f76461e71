package alerting

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting/store"
)

// maxRecipients bounds what one event can make of one action.
const maxRecipients = 1000

// A recipient is known by the end of its delivery's idempotency key, so that a
// stored delivery finds it again in a list that has been edited.
const recipientMark = "-"

// address appends d or, if its sink has recipients and d has none yet, a copy for each.
func address(dst []verdict, rule *rule, d *delivery) []verdict {
	if d.reason != "" || d.action.outlet.splitter == nil || d.note.Recipient != "" {
		return append(dst, verdict{delivery: d, rule: rule})
	}
	recipients, err := recipientsOf(d)
	if err != nil {
		d.giveUp(store.RuleFailed, err)
		return append(dst, verdict{delivery: d, rule: rule})
	}
	for _, recipient := range recipients {
		one := &delivery{Delivery: d.Delivery, action: d.action, note: d.note, host: d.host}
		one.IdempotencyKey += recipientMark + digest(recipient)
		one.note.IdempotencyKey, one.note.Recipient = one.IdempotencyKey, recipient
		dst = append(dst, verdict{delivery: one, rule: rule})
	}
	return dst
}

var errRecipientGone = errors.New("its recipient is no longer among the action's; a replay can redirect it to them all")

// findRecipient gives a restored delivery the recipient that it was made for, if any.
func findRecipient(d *delivery) {
	_, wanted, split := strings.Cut(d.IdempotencyKey, recipientMark)
	if !split || d.reason != "" || d.action.outlet.splitter == nil {
		return
	}
	recipients, err := recipientsOf(d)
	if i := slices.IndexFunc(recipients, func(r string) bool { return digest(r) == wanted }); i >= 0 {
		d.note.Recipient = recipients[i]
	} else if err != nil {
		d.giveUp(store.RuleFailed, err)
	} else {
		d.giveUp(store.Orphaned, errRecipientGone)
	}
}

func recipientsOf(d *delivery) (recipients []string, err error) {
	defer catch(&err)
	switch recipients, err = d.action.outlet.splitter.Recipients(d.note); {
	case err != nil:
		return nil, fmt.Errorf("recipients: %w", err)
	case len(recipients) == 0 || len(recipients) > maxRecipients:
		return nil, fmt.Errorf("there are %d recipients; want 1 to %d", len(recipients), maxRecipients)
	}
	return slices.Compact(slices.Sorted(slices.Values(recipients))), nil
}
