//go:build unix && !linux

package local

import "golang.org/x/sys/unix"

const setLock = unix.F_SETLK
