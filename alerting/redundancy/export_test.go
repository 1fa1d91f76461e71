package redundancy

// Working reports whether this side's engine is at work.
func (s *Side) Working() bool { return s.report().Working }
