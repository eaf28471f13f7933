package hub

func (h *Hub) pullDuties() []duty { return nil }

// pullEvents are its events of the audit log.
var pullEvents []string
