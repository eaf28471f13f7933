package ledger

import (
	"fmt"
	"time"
)

const derivedFolder = "ledger/derived"

// derivedKey returns where a derived table lies. No manifest names it, so it is swept. Its key changes often enough
// that no session which finds it outlasts it.
func derivedKey(name string) string {
	return fmt.Sprintf("%s/t%d-%s.parquet", derivedFolder, time.Now().Truncate(Grace-maxSession).Unix(), name)
}

// Derive keeps what Table made for some hours, for every process, under a name that says all that it depends on.
func (s *Session) Derive(table, name string) error {
	_, err := s.Save("SELECT * FROM "+table, derivedKey(name))
	return err
}

// Derived returns a relation over what was kept under a name, if that is still there.
func (l *Ledger) Derived(name string) (relation string, found bool) {
	key := derivedKey(name)
	return l.Files(key), l.blobs.Has(key)
}
