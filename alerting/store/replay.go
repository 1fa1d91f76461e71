package store

// ReplayQueue is where replayed dead letters wait until an engine takes them in.
// A delivery there with an Action but no Fingerprint is redirected: to the action
// of that identity, or to every action of the rule of that name.
func ReplayQueue() Queue { return Queue{Owner: "replay"} }

// SupersededMark names the value that exists once a later delivery of the same
// key has overtaken the dead letter of that delivery.
func SupersededMark(delivery ID) string { return "superseded " + delivery.String() }
