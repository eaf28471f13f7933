package blob

import "slices"

// RawKeys returns the keys under which the bytes that have a hash may be kept.
func RawKeys(hash string) []string { return []string{RawKey(hash), sealedKey(hash)} }

// Discard removes kept bytes that nothing needs.
func (f Folder) Discard(hash string) {
	for _, key := range RawKeys(hash) {
		f.Remove(key)
	}
}

// Keeps reports whether the bytes that have a hash are known to be there as a blob.
func (f Folder) Keeps(hash string) bool { return slices.ContainsFunc(RawKeys(hash), f.Has) }
