package store

// ReplayQueue is where replayed dead letters wait until an engine takes them in.
// If to is not empty they are redirected: to the action of that identity, or to
// every action of the rule of that name.
func ReplayQueue(to string) Queue { return Queue{Owner: "replay", Destination: to} }

// SupersededMark names the value that exists once a later delivery of the same
// key has overtaken the dead letter of that delivery.
func SupersededMark(delivery ID) string { return "superseded " + delivery.String() }
