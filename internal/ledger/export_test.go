package ledger

// OnTrino reports whether sessions run there.
func (l *Ledger) OnTrino() bool { return l.trino != nil }

// CompareNothingLocally sends even the smallest check to Trino.
func (l *Ledger) CompareNothingLocally() { l.localLines = 0 }
