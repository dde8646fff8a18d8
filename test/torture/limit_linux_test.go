package torture

import (
	"os"

	"golang.org/x/sys/unix"
)

const canFillDisk = true

// fillDisk makes a process's writes stop short at a size, and then fail.
func fillDisk(process *os.Process, size uint64) {
	_ = unix.Prlimit(process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: size}, nil) // It may have ended by itself.
}
