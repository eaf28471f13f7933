package model

import (
	"fmt"
	"slices"
	"strings"
)

// A SpecError is a mistake in configuration, with the keys that lead to it so that its line can be found.
type SpecError struct {
	Path []string
	Err  error
}

func (e *SpecError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Err.Error() }
func (e *SpecError) Unwrap() error { return e.Err }

// At puts keys before the path of an error in configuration. List positions count from 0.
func At(err error, keys ...string) error {
	switch inner := err.(type) { //nolint:errorlint // Only the outermost path is extended; a wrapped one is part of the message.
	case nil:
		return nil
	case *SpecError:
		return &SpecError{append(keys, inner.Path...), inner.Err}
	}
	return &SpecError{keys, err}
}

// Unknown is the error for a name that is not among the known ones.
func Unknown[Name ~string](what string, name Name, known []Name) error {
	if len(known) == 0 {
		return fmt.Errorf("there is no %s %q; none is defined", what, name)
	}
	names := make([]string, len(known))
	for i, k := range known {
		names[i] = string(k)
	}
	return fmt.Errorf("there is no %s %q; choose from %s", what, name, strings.Join(names, ", "))
}

// Unknown is the error for a name that is no attribute's.
func (all Attributes) Unknown(name string) error {
	names := make([]string, len(all))
	for i, a := range all {
		names[i] = a.Name
	}
	return Unknown("attribute", name, names)
}

// AllKnown returns the error for the first name that is not among the known ones, if any.
func AllKnown[Name ~string](what string, names, known []Name) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return Unknown(what, name, known)
		}
	}
	return nil
}
