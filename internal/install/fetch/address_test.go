package fetch

import (
	"net/url"
	"testing"
)

func TestShorthandsAreWrittenOut(t *testing.T) {
	for source, want := range map[string]string{
		"github.com/a/b":                          "git::https://github.com/a/b.git",
		"github.com/a/b.git//c?ref=v1":            "git::https://github.com/a/b.git//c?ref=v1",
		"github.com/a/b/c/d":                      "git::https://github.com/a/b.git//c/d",
		"bitbucket.org/a/b":                       "git::https://bitbucket.org/a/b.git",
		"git@example.com:a/b.git?ref=v1":          "git::ssh://git@example.com/a/b.git?ref=v1",
		"git::user@example.com:a/b.git//c":        "git::ssh://user@example.com/a/b.git//c",
		"git::ssh://git@example.com:22/a.git":     "git::ssh://git@example.com:22/a.git",
		"git::/srv/a.git":                         "git::file:///srv/a.git",
		"b.s3.amazonaws.com/k.zip":                "s3::https://s3.amazonaws.com/b/k.zip",
		"b.s3-eu-west-1.amazonaws.com/k":          "s3::https://s3-eu-west-1.amazonaws.com/b/k",
		"s3-eu-west-1.amazonaws.com/b/k":          "s3::https://s3-eu-west-1.amazonaws.com/b/k",
		"https://example.com/a.zip//b/../c?x=//y": "https://example.com/a.zip//c?x=//y",
	} {
		got, err := Parse(source)
		if again, _ := Parse(want); err != nil || got.String() != want || again != got {
			t.Errorf("%s: got %s (%v), want %s", source, got, err, want)
		}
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
