package hub

func (h *Hub) periodDuties() []duty { return nil }

// periodEvents are its events of the audit log.
var periodEvents []string
