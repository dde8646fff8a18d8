//go:build unix && !linux

package plugin

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// processAttributes keeps the terminal's Ctrl-C from the plugin.
func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// endWithBerth ends the plugin with berth: a shell waits on a pipe that closes however berth dies.
func endWithBerth(plugin *os.Process) (untie func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", `read -r line; kill -9 "$1"`, "berth-plugin-watcher", strconv.Itoa(plugin.Pid))
	watcher.SysProcAttr = processAttributes()
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}, nil
}
