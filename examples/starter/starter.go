// Package starter carries inside the binary the configuration that init writes.
package starter

import "embed"

// Files holds nayose.yaml, and in the folder files two made-up deliveries that it loads.
//
//go:embed nayose.yaml files
var Files embed.FS
