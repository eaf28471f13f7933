package applier

// ingestParts enters a delivery's parts in the manifest.
func (c *Commit) ingestParts(d *Delivery) error { return c.Tx.SaveParts(d.Load.ID, d.parts) }
