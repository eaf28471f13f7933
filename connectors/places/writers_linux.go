package places

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// local are the file systems on which a lease is refused only for a writer. NFS and SMB refuse one for other reasons.
var local = []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC}

// beingWritten asks for a lease, which takes the file's owner or CAP_LEASE. Where it cannot tell, it reports false.
func beingWritten(file *os.File) bool {
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil || !slices.Contains(local, uint32(system.Type)) {
		return false
	}
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return errors.Is(err, unix.EAGAIN)
}
