package blob

// Discard removes kept bytes that no load names.
func (f Folder) Discard(hash string) {
	f.Remove(RawKey(hash))
	f.Remove(sealedKey(hash))
}

// Keeps reports whether the bytes that have a hash are known to be there as a blob.
func (f Folder) Keeps(hash string) bool { return f.Has(RawKey(hash)) || f.Has(sealedKey(hash)) }
