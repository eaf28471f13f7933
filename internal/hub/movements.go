package hub

func (h *Hub) movementDuties() []duty { return nil }

// movementEvents are its events of the audit log.
var movementEvents []string
