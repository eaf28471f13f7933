// Package vending carries the example configuration inside the binary, for the demo.
package vending

import "embed"

// Files holds nayose.yaml and its layouts.
//
//go:embed nayose.yaml layouts
var Files embed.FS
