package discord

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/internal/check"
)

// mentions is the markup that notifies some people, and the permission to do so.
type mentions struct {
	markup  string
	allowed allowedMentions
}

type allowedMentions struct {
	// Parse must be there even when empty, or Discord notifies whoever the text names.
	Parse []string `json:"parse"`
	Users []string `json:"users,omitempty"`
	Roles []string `json:"roles,omitempty"`
}

func nobody() mentions { return mentions{allowed: allowedMentions{Parse: []string{}}} }

func parseMentions(list []string) (mentions, error) {
	m := nobody()
	var errs []error
	for i, who := range list {
		who = strings.TrimPrefix(strings.TrimSpace(who), "@")
		kind, digits, _ := strings.Cut(who, ":")
		number, err := strconv.ParseUint(digits, 10, 64)
		switch id := strconv.FormatUint(number, 10); {
		case who == "here", who == "everyone":
			m.markup, m.allowed.Parse = m.markup+"@"+who+" ", []string{"everyone"}
		case err == nil && kind == "user":
			m.markup, m.allowed.Users = m.markup+"<@"+id+"> ", append(m.allowed.Users, id)
		case err == nil && kind == "role":
			m.markup, m.allowed.Roles = m.markup+"<@&"+id+"> ", append(m.allowed.Roles, id)
		default:
			errs = append(errs, check.Fieldf(fmt.Sprintf("mentions[%d]", i), "must be here, everyone, user:ID or role:ID, where ID is a number"))
		}
	}
	// Discord refuses an ID that is allowed twice.
	m.allowed.Users = slices.Compact(slices.Sorted(slices.Values(m.allowed.Users)))
	m.allowed.Roles = slices.Compact(slices.Sorted(slices.Values(m.allowed.Roles)))
	return m, errors.Join(errs...)
}
