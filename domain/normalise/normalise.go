// Package normalise reduces text to the form in which it is compared. The forms are not meant to be shown.
//
// Every function is pure and safe for concurrent use, and an empty result means "no value".
package normalise

import (
	"maps"
	"slices"
)

// Func reduces a value to the form in which it is compared.
type Func func(string) string

var byName = map[string]Func{
	"address": Address,
	"code":    Code,
	"company": Company,
	"kana":    Kana,
	"key":     Key,
	"serial":  Serial,
	"sorted":  Sorted,
	"spot":    Spot,
	"text":    Text,
}

// Lookup returns the function that a configuration calls by this name.
func Lookup(name string) (Func, bool) {
	f, ok := byName[name]
	return f, ok
}

// Names returns, in order, the names that Lookup knows.
func Names() []string {
	return slices.Sorted(maps.Keys(byName))
}
