//go:build unix

package plugin_test

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func (d diary) pluginHasEnded() bool {
	id := d.entries("start")[0]
	pid, _ := strconv.Atoi(id)
	stat, _ := os.ReadFile("/proc/" + id + "/stat") // In a container, nothing may reap an orphan.
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}

func TestCloseEndsThePlugin(t *testing.T) {
	d := newDiary(t)
	p := open(t, fakeOptions("plugin", d))
	must(p.Configure(t.Context(), labelled("")))(t)
	if d.pluginHasEnded() || p.Close() != nil || !d.pluginHasEnded() {
		t.Error("the plugin must run until Close, and no longer")
	}
	_, diags := p.Configure(t.Context(), labelled(""))
	wantError(t, diags, "shut down")
}

func TestAPluginEndsWithAKilledHost(t *testing.T) {
	d := newDiary(t)
	host := exec.CommandContext(t.Context(), os.Args[0])
	host.Env = fakeOptions("host", d).Env.Vars
	if _, err := host.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the host configured its plugin", func() bool { return d.entries("configured") != nil })
	if d.pluginHasEnded() {
		t.Fatal("the plugin ended too soon")
	}
	_ = host.Process.Kill()
	_ = host.Wait()
	eventually(t, "the plugin ended", d.pluginHasEnded)
}
