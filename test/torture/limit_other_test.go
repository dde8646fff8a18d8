//go:build !linux

package torture

import "os"

// Only Linux can limit a process that is running.
const canFillDisk = false

func fillDisk(*os.Process, uint64) {}
