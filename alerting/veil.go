package alerting

import "github.com/tocsin/tocsin/condition"

// Veil hides the values of [Config.Variables], as they are now.
func (e *Engine) Veil() *condition.Veil { return e.plan().veil }

// withoutEcho keeps the variables in d's body out of logs and the Store, if the
// receiver quotes it. A sink knows the secrets of its URL and headers, but not those.
func (s *shift) withoutEcho(d *delivery, err error) error {
	if err == nil {
		return nil
	}
	p := s.plan()
	if len(p.cfg.Variables) == 0 || p.veil.Hide(string(d.note.Body)) == string(d.note.Body) {
		return err
	}
	return &veiledError{err, p.veil.Hide(err.Error())}
}

type veiledError struct {
	cause error
	text  string
}

func (e *veiledError) Error() string { return e.text }
func (e *veiledError) Unwrap() error { return e.cause }
