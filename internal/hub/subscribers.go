package hub

func (h *Hub) subscriberDuties() []duty { return nil }

// subscriberEvents are its events of the audit log.
var subscriberEvents []string
