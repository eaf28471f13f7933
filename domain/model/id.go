package model

import (
	"strconv"
	"strings"
)

type (
	// A RecordID names one source record within a hub.
	RecordID uint32
	// A LoadID names one delivery.
	LoadID int64
	// An ActID names one act of a steward.
	ActID int64
	// A Revision grows with every commit.
	Revision int64
	// A GoldenID names one golden record. Zero is none.
	GoldenID int64
)

// Format returns the ID as users see it, such as "machine-1042", or nothing for no ID.
func (id GoldenID) Format(entity string) string {
	if id == 0 {
		return ""
	}
	return entity + "-" + strconv.FormatInt(int64(id), 10)
}

// ParseGoldenID undoes Format. It returns zero for text that is no ID of the entity.
func ParseGoldenID(entity, text string) GoldenID {
	number, _ := strings.CutPrefix(text, entity+"-")
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil || n < 0 || GoldenID(n).Format(entity) != text {
		return 0
	}
	return GoldenID(n)
}

// CanonicalKey returns the form in which keys are compared: an all-digit key loses its leading zeros, and any other
// stays as it is.
func CanonicalKey(key string) string {
	if key == "" || key[0] != '0' {
		return key
	}
	for i := range len(key) {
		if key[i] < '0' || key[i] > '9' {
			return key
		}
	}
	for len(key) > 1 && key[0] == '0' {
		key = key[1:]
	}
	return key
}

// A Reference names a record as its source does. It meets the crosswalk only when it is read, so a merge never
// rewrites it.
type Reference struct {
	Source, Key string
}

// String returns the text in which a value holds the reference.
func (r Reference) String() string { return r.Source + ":" + r.Key }

// Canonical returns the reference with its key in canonical form.
func (r Reference) Canonical() Reference { return Reference{r.Source, CanonicalKey(r.Key)} }

// ParseReference undoes String.
func ParseReference(text string) Reference {
	source, key, _ := strings.Cut(text, ":")
	return Reference{source, key}
}

// A Scope says whose a record is. It is blank where that is unknown.
type Scope struct {
	Bottler, Branch string
}
