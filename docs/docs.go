// Package docs holds the parts of the manual that a hub serves.
package docs

import _ "embed" // For the files below.

// EventSchema is the JSON Schema of change events.
//
//go:embed events.schema.json
var EventSchema []byte
