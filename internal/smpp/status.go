package smpp

import "fmt"

// A Status is a server's refusal of a request.
type Status uint32

const (
	invalidCommand Status = 0x03
	notBound       Status = 0x04
	queueFull      Status = 0x14
	throttled      Status = 0x58
	unknownError   Status = 0xFF
)

// Throttled reports whether the server asks for a slower pace.
func (s Status) Throttled() bool { return s == throttled || s == queueFull }

// Final reports whether the same request would be refused again.
// An unknown status, such as a vendor's own, is not final.
func (s Status) Final() bool { return statuses[s].final }

func (s Status) Error() string {
	if known, ok := statuses[s]; ok {
		return fmt.Sprintf("%s (ESME_%s)", known.meaning, known.name)
	}
	return fmt.Sprintf("status 0x%08X", uint32(s))
}

var statuses = map[Status]struct {
	name, meaning string
	final         bool
}{
	0x01:           {"RINVMSGLEN", "the message's length is invalid", true},
	0x02:           {"RINVCMDLEN", "the command's length is invalid", true},
	invalidCommand: {"RINVCMDID", "the command is not supported", true},
	notBound:       {"RINVBNDSTS", "the session is not bound", false},
	0x05:           {"RALYBND", "the account is already bound", false},
	0x06:           {"RINVPRTFLG", "the priority is invalid", true},
	0x07:           {"RINVREGDLVFLG", "the receipt flag is invalid", true},
	0x08:           {"RSYSERR", "the server had a system error", false},
	0x0A:           {"RINVSRCADR", "the sender is invalid", true},
	0x0B:           {"RINVDSTADR", "the recipient is invalid", true},
	0x0D:           {"RBINDFAIL", "the bind failed", false},
	0x0E:           {"RINVPASWD", "the password is wrong", true},
	0x0F:           {"RINVSYSID", "the system ID is unknown", true},
	queueFull:      {"RMSGQFUL", "the server's queue is full", false},
	0x15:           {"RINVSERTYP", "the service type is invalid", true},
	0x43:           {"RINVESMCLASS", "the message's class is invalid", true},
	0x45:           {"RSUBMITFAIL", "the submission failed", false},
	0x48:           {"RINVSRCTON", "the sender's type of number is invalid", true},
	0x49:           {"RINVSRCNPI", "the sender's numbering plan is invalid", true},
	0x50:           {"RINVDSTTON", "the recipient's type of number is invalid", true},
	0x51:           {"RINVDSTNPI", "the recipient's numbering plan is invalid", true},
	0x53:           {"RINVSYSTYP", "the system type is invalid", true},
	throttled:      {"RTHROTTLED", "too many messages", false},
	0x61:           {"RINVSCHED", "the delivery time is invalid", true},
	0x62:           {"RINVEXPIRY", "the validity period is invalid", true},
	0x64:           {"RX_T_APPN", "the receiver failed for now", false},
	0x65:           {"RX_P_APPN", "the receiver failed for good", true},
	0x66:           {"RX_R_APPN", "the receiver rejected the message", true},
	0xC3:           {"RMISSINGOPTPARAM", "the server requires an optional parameter", true},
	unknownError:   {"RUNKNOWNERR", "the server had an unknown error", false},
}
