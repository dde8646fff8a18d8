package fetch

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"berth/test/peers"
)

// These are also given to OpenTofu, so none may be for Bitbucket, whose API it asks even to parse one.
var shorthands = map[string]string{
	"github.com/a/b":                          "git::https://github.com/a/b.git",
	"github.com/a/b.git//c?ref=v1":            "git::https://github.com/a/b.git//c?ref=v1",
	"github.com/a/b/c/d":                      "git::https://github.com/a/b.git//c/d",
	"git@example.com:a/b.git?ref=v1":          "git::ssh://git@example.com/a/b.git?ref=v1",
	"git::git@example.com:a/b.git//c":         "git::ssh://git@example.com/a/b.git//c",
	"git::ssh://git@example.com:22/a.git":     "git::ssh://git@example.com:22/a.git",
	"git::/srv/a.git":                         "git::file:///srv/a.git",
	"b.s3.amazonaws.com/k.zip":                "s3::https://s3.amazonaws.com/b/k.zip",
	"b.s3-eu-west-1.amazonaws.com/k":          "s3::https://s3-eu-west-1.amazonaws.com/b/k",
	"s3-eu-west-1.amazonaws.com/b/k":          "s3::https://s3-eu-west-1.amazonaws.com/b/k",
	"https://example.com/a.zip//b/../c?x=//y": "https://example.com/a.zip//c?x=//y",
}

func TestShorthandsAreWrittenOut(t *testing.T) {
	for source, want := range shorthands {
		got, err := Parse(source)
		if again, _ := Parse(want); err != nil || got.String() != want || again != got {
			t.Errorf("%s: got %s (%v), want %s", source, got, err, want)
		}
	}
}

func TestBitbucketIsTakenToBeGit(t *testing.T) {
	if got, err := Parse("bitbucket.org/a/b"); err != nil || got.String() != "git::https://bitbucket.org/a/b.git" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestS3Places(t *testing.T) {
	for location, want := range map[string]s3Place{
		"https://s3.amazonaws.com/b/a/k":             {"", "us-east-1", "b", "a/k"},
		"https://s3-eu-west-1.amazonaws.com/b/k":     {"", "eu-west-1", "b", "k"},
		"https://b.c.s3.eu-west-2.amazonaws.com/a/k": {"", "eu-west-2", "b.c", "a/k"},
		"s3://b/k?region=eu-west-3":                  {"", "eu-west-3", "b", "k"},
		"http://127.0.0.1:9/b/k":                     {"http://127.0.0.1:9", "us-east-1", "b", "k"},
	} {
		u, _ := url.Parse(location)
		if got, err := parseS3(u); err != nil || got != want {
			t.Errorf("%s: got %+v (%v), want %+v", location, got, err, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"at 'https://token@h/a?ref=v1&sshkey=abc' now": "at 'https://redacted@h/a?ref=v1&sshkey=redacted' now",
		"ssh://git@h/a and ssh://me:word@h/a":          "ssh://git@h/a and ssh://me:redacted@h/a",
	} {
		if got := Redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// validate fetches nothing, and fails if a recorded source is not spelled as OpenTofu would spell it.
func TestOpenTofuSpellsSourcesAlike(t *testing.T) {
	peers.Need(t)
	dir := t.TempDir()
	modules := filepath.Join(dir, ".terraform", "modules")
	var calls []byte
	var records []map[string]string
	for source, spelled := range shorthands {
		key := fmt.Sprint("m", len(records))
		calls = fmt.Appendf(calls, "module %q { source = %q }\n", key, source)
		records = append(records, map[string]string{"Key": key, "Source": spelled, "Dir": modules})
	}
	manifest, err := json.Marshal(map[string]any{"Modules": records})
	if err := errors.Join(err, os.MkdirAll(modules, 0o700),
		os.WriteFile(filepath.Join(modules, "modules.json"), manifest, 0o600), os.WriteFile(filepath.Join(dir, "main.tf"), calls, 0o600)); err != nil {
		t.Fatal(err)
	}
	if output, err := peers.Command(t.Context(), peers.Nowhere, dir, "tofu", "validate", "-no-color").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
