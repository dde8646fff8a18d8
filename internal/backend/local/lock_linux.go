package local

import "golang.org/x/sys/unix"

// This form of the lock belongs to the descriptor, so it survives the configuration reading its own state file.
const setLock = unix.F_OFD_SETLK
