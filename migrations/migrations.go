// Package migrations holds the numbered SQL that builds a hub's two schemas. One text serves SQLite and PostgreSQL:
// a word in braces stands for what each dialect calls it.
package migrations

import "embed"

// Files has a folder for each schema: "inbox" for what is acknowledged, and "hub" for what the applier makes of it.
//
//go:embed hub inbox
var Files embed.FS
