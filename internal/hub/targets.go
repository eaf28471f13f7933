package hub

func (h *Hub) targetDuties() []duty { return nil }

// targetEvents are its events of the audit log.
var targetEvents []string
