package protocol

import (
	"errors"
	"strconv"

	"github.com/tocsin/tocsin/event"
)

// causeHeader says what is wrong with a body, which NGSI v1's fixed wording does not.
const causeHeader = "Tocsin-Error"

// An operation is a call of NGSI v1, and the shape of its reply.
type operation struct {
	name string
	// statusAt is the dotted path, in the reply, of the status of the whole call.
	statusAt string
}

func operationNamed(name string) (operation, bool) {
	switch name {
	case "updateContext", "queryContext", "registerContext":
		return operation{name, "errorCode"}, true
	case "notifyContext":
		return operation{name, "responseCode"}, true
	case "subscribeContext", "updateContextSubscription":
		return operation{name, "subscribeError.errorCode"}, true
	case "unsubscribeContext":
		return operation{name, "statusCode"}, true
	default:
		return operation{}, false
	}
}

// A status is an outcome in NGSI v1, where it travels inside an HTTP 200.
type status struct{ code, reason, details string }

var (
	statusOK         = status{"200", "OK", "All is OK"}
	statusBadRequest = status{"400", "Bad request", "Bad request"}
	statusForbidden  = status{"403", "Forbidden", "Request is not allowed"}
	statusInternal   = status{"500", "Receiver internal error", "An unknown error at the receiver has occured"} //nolint:misspell // as Cepheus spells it
)

// A missingError names a parameter that is absent or empty.
type missingError struct{ name, typ string }

func (e missingError) Error() string {
	return "The parameter " + e.name + " of type " + e.typ + " is missing in the request"
}

func (e missingError) status() status { return status{"471", "Missing parameter", e.Error()} }

func (e *element) status() status {
	if e.err == nil {
		return statusOK
	}
	return status{"472", "Invalid parameter", e.err.Error()}
}

func (x *exchange) updateV1() Answer {
	object, err := x.body.object()
	if err == nil {
		err = x.decodeUpdateV1(object)
	}
	if err != nil {
		return x.rejectV1(err)
	}
	if missing, ok := firstFailure[missingError](x.batch); ok {
		return x.rejectV1(missing)
	}
	if refusal := x.submit(); refusal != nil {
		return *refusal
	}
	var whole status
	if _, ok := firstFailure[noMatchError](x.batch); ok {
		whole = statusInternal
	}
	return x.replyV1(whole, x.elements)
}

func (x *exchange) notifyV1() Answer {
	object, err := x.body.object()
	if err == nil {
		err = x.decodeNotifyV1(object)
	}
	if err != nil {
		return x.rejectV1(err)
	}
	outcome := statusOK
	if !x.admit() {
		outcome = status{"470", "Subscription ID not found", "The subscription ID specified " + excerpt(x.subscription) + " does not correspond to an active subscription"}
	} else if refusal := x.submit(); refusal != nil {
		return *refusal
	} else if failure, ok := firstFailure[error](x.batch); ok {
		outcome = statusInternal
		if _, ok := errors.AsType[invalidError](failure); ok {
			outcome = status{"500", "event processing error", failure.Error()}
		}
	}
	if missing, ok := firstFailure[missingError](x.batch); ok {
		outcome = missing.status()
	}
	return x.replyV1(outcome, nil)
}

func (x *exchange) unsupportedV1() Answer {
	if _, err := x.body.object(); err != nil {
		return x.rejectV1(err)
	}
	return x.replyV1(statusForbidden, nil)
}

func (x *exchange) rejectV1(cause error) Answer {
	if refusal := x.reject(cause); refusal != nil {
		return *refusal
	}
	if missing, ok := errors.AsType[missingError](cause); ok {
		return x.replyV1(missing.status(), nil)
	}
	answer := x.replyV1(statusBadRequest, nil)
	answer.Headers = event.Fields{{Name: causeHeader, Value: strconv.QuoteToASCII(excerpt(cause.Error()))}}
	return answer
}
