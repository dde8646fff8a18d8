package fetch

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	getter "github.com/hashicorp/go-getter/v2"

	"berth/internal/base/environ"
)

// gitGetter replaces go-getter's, which cannot make a shallow clone of a tag and takes a ref for a flag.
type gitGetter struct{ env environ.Env }

func (gitGetter) Detect(req *getter.Request) (bool, error) { return isKind(req, "git"), nil }

func (gitGetter) Mode(context.Context, *url.URL) (getter.Mode, error) { return getter.ModeDir, nil }

func (gitGetter) GetFile(context.Context, *getter.Request) error {
	return errors.New("a git source is a repository, not an archive")
}

func (g gitGetter) Get(ctx context.Context, req *getter.Request) error {
	remote := *req.URL()
	query := remote.Query()
	ref, depth, key := query.Get("ref"), query.Get("depth"), query.Get("sshkey")
	for _, name := range []string{"ref", "depth", "sshkey"} {
		query.Del(name)
	}
	remote.RawQuery = query.Encode()
	if strings.HasPrefix(ref, "-") {
		return fmt.Errorf("%q is not the name of a branch, tag or commit", ref)
	}
	var shallow []string
	if commits, err := strconv.ParseUint(depth, 10, 31); depth != "" && err != nil {
		return fmt.Errorf("depth must be a whole number, and is %q", depth)
	} else if commits > 0 {
		shallow = []string{"--depth", depth}
	}
	git, cleanUp, err := g.gitWith(ctx, key)
	if err != nil {
		return err
	}
	defer cleanUp()

	clone := append([]string{"clone", "--quiet"}, shallow...)
	if shallow != nil && ref != "" {
		clone = append(clone, "--branch", ref)
	}
	if err := git(g.env.Dir, append(clone, "--", remote.String(), req.Dst)...); err != nil {
		return err
	}
	if shallow == nil && ref != "" {
		if err := git(req.Dst, "checkout", "--quiet", ref, "--"); err != nil {
			return err
		}
	}
	return git(req.Dst, append([]string{"submodule", "update", "--quiet", "--init", "--recursive"}, shallow...)...)
}

// A git hook sets these for its own repository, and berth may run from one.
var repositoryVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}

// gitWith returns a way to run git with a private key in base64, if one is given.
func (g gitGetter) gitWith(ctx context.Context, key string) (git func(dir string, args ...string) error, cleanUp func(), err error) {
	env := slices.DeleteFunc(append([]string{}, g.env.Vars...), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	cleanUp = func() {}
	if key != "" {
		path, err := saveKey(key)
		if err != nil {
			return nil, nil, err
		}
		cleanUp = func() { _ = os.Remove(path) }
		ssh := cmp.Or(g.env.Get("GIT_SSH_COMMAND"), "ssh")
		env = append(env, "BERTH_SSH_KEY="+filepath.ToSlash(path), "GIT_SSH_COMMAND="+ssh+` -i "$BERTH_SSH_KEY"`)
	}
	return func(dir string, args ...string) error {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir, cmd.Env = dir, env
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w\n%s", args[0], err, strings.TrimSpace(string(output)))
		}
		return nil
	}, cleanUp, nil
}

func saveKey(encoded string) (path string, err error) {
	key, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded, " ", "+")) // A query reads + as a space.
	if err != nil {
		return "", errors.New("sshkey must be a private key in base64")
	}
	file, err := os.CreateTemp("", "berth-key-*")
	if err != nil {
		return "", err
	}
	_, err = file.Write(key)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return file.Name(), err
}
