package ledger

import (
	"fmt"
	"os"
	"time"
)

// derivedKey returns where a derived table lies. No manifest names it, so it is swept. Its key changes often enough
// that no session which finds it outlasts it.
func derivedKey(name string) string {
	return fmt.Sprintf("ledger/derived/t%d-%s.parquet", time.Now().Truncate(Grace-maxSession).Unix(), name)
}

// Derive keeps a query's result for some hours, for every process, under a name that says all that it depends on.
func (s *Session) Derive(query, name string) error {
	_, err := s.Save(query, derivedKey(name))
	return err
}

// Derived returns a relation over what was kept under a name, if that is still there.
func (l *Ledger) Derived(name string) (relation string, found bool) {
	key := derivedKey(name)
	_, err := os.Stat(l.blobs.Path(key))
	return l.Files(key), err == nil
}
