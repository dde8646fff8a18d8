package plugin

import (
	"os"
	"syscall"
)

// processAttributes keeps the terminal's Ctrl-C from the plugin, and has the kernel end it with berth.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func endWithBerth(*os.Process) (untie func(), err error) { return func() {}, nil }
