package environ

import (
	"os"
	"path/filepath"
	"testing"
)

func TestALaterVariableWins(t *testing.T) {
	env := Env{Vars: []string{"TF_VAR_a=1", "TF_VAR_ab=x=y", "TF_VAR_a=2"}}
	if given := env.WithPrefix("TF_VAR_"); env.Get("TF_VAR_a") != "2" || len(given) != 2 || given["a"] != "2" || given["ab"] != "x=y" {
		t.Errorf("got %q and %v", env.Get("TF_VAR_a"), given)
	}
}

func TestALinkResolvesToARelativePath(t *testing.T) {
	env := Env{Dir: t.TempDir()}
	if err := os.MkdirAll(env.Path("modules/real"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("modules/real", env.Path("link")); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"link": "modules/real", "link/..": "modules", ".": "."} {
		if got, err := env.EvalSymlinks(name); got != filepath.FromSlash(want) {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, want)
		}
	}
}
