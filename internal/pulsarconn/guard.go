package pulsarconn

import "fmt"

// Guard returns a panic in call as an error. A producer closes its channels when it
// gives up, without waiting for a caller that is about to send on them.
func Guard(call func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the client failed: %v", r)
		}
	}()
	return call()
}
