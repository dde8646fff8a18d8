package types

import (
	"os"
	"testing"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
)

// After a kill the sandbox repeats the calls in its journal. Each model must then come to the same objects, with the same ids.
func TestTheSandboxOutlivesAKill(t *testing.T) {
	for _, r := range rows(t) {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			dir, account, killed := t.TempDir(), t.TempDir(), t.TempDir()
			tool := drive.Berth(t, dir, sandboxtest.Open(t, account, sandbox.Options{}).URL)
			r.install(tool)
			first, second := steps(tool)
			first.Apply()
			second.Apply()
			if err := os.CopyFS(killed, os.DirFS(account)); err != nil {
				t.Fatal(err)
			}
			_, restored := steps(drive.Berth(t, dir, sandboxtest.Open(t, killed, sandbox.Options{}).URL))
			restored.Quiet()
		})
	}
}
