package sms

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"github.com/tocsin/tocsin/internal/check"
)

var (
	// The limit of 15 digits is E.164's.
	phoneNumber = regexp.MustCompile(`^(\+[1-9][0-9]{2,14}|[0-9]{3,15})$`)
	senderName  = regexp.MustCompile(`^[A-Za-z0-9 &._+-]{1,11}$`)
	punctuation = strings.NewReplacer(" ", "", "\u00a0", "", "-", "", ".", "", "(", "", ")", "")

	errNumber = errors.New("must be one phone number of 3 to 15 digits, such as +12025550123")
	errTrunk  = errors.New(`must be written without "(0)", which is not dialled after a country code`)
)

// parseNumber drops the punctuation that people write numbers with.
func parseNumber(typed string) (string, error) {
	number := punctuation.Replace(strings.TrimSpace(typed))
	switch {
	case !phoneNumber.MatchString(number):
		return "", errNumber
	case number[0] == '+' && strings.Contains(typed, "(0)"):
		return "", errTrunk
	}
	return number, nil
}

// parseSender takes a number, a name or nothing.
func parseSender(typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	if typed == "" || isName(typed) && senderName.MatchString(typed) {
		return typed, nil
	}
	if number, err := parseNumber(typed); err == nil {
		return number, nil
	}
	return "", check.Fieldf("from", "must be a phone number, or a name of up to 11 ASCII letters, digits and spaces")
}

func isName(sender string) bool { return strings.ContainsFunc(sender, unicode.IsLetter) }
