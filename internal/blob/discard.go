package blob

// Discard removes kept bytes that no load names.
func (f Folder) Discard(hash string) {
	f.Remove(RawKey(hash))
	f.Remove(sealedKey(hash))
}
