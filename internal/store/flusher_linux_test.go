package store

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// A process that finds no lock on the database takes itself for the last, and removes the log.
func TestClosingOneStoreLeavesAnothersLock(t *testing.T) {
	dir := testdb.Folder(t)
	staying := must(Open(ctx, dir, ""))
	defer staying.Close()
	must(0, must(Open(ctx, dir, "")).Close())
	file := must(os.OpenFile(filepath.Join(dir, "hub.db"), os.O_RDWR, 0))
	defer file.Close()
	// This kind of lock meets those of its own process too.
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if must(0, unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock)); lock.Type == unix.F_UNLCK {
		t.Error("hub.db is not locked")
	}
}
