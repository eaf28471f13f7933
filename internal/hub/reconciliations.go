package hub

func (h *Hub) reconciliationDuties() []duty { return nil }

// reconciliationEvents are its events of the audit log.
var reconciliationEvents []string
