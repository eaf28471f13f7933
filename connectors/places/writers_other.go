//go:build !linux

package places

import "os"

// beingWritten reports false, since only Linux tells.
func beingWritten(*os.File) bool { return false }
