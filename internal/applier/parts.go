package applier

// ingestParts enters a delivery's parts in the manifest.
func (c *Commit) ingestParts(d *Delivery) error {
	if d.Feed.ReplacesByName() && d.Feed.Replacing(d.Load.File) {
		if err := c.Tx.SaveIssue(&d.Load, d.Feed.IssueOf(d.Load.File)); err != nil {
			return err
		}
	}
	return c.Tx.SaveParts(d.Load.ID, d.parts, false)
}
