// Package sandboxtest runs a sandbox for the length of a test.
package sandboxtest

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"

	"berth/internal/sandbox"
)

// Sandbox is a server that listens on loopback.
type Sandbox struct {
	*sandbox.Server
	URL string
	// Config points SDK clients at the server, with dummy credentials and no retries.
	Config aws.Config
}

// Start serves an empty account in memory.
func Start(t testing.TB, o sandbox.Options) *Sandbox {
	t.Helper()
	return serve(t, sandbox.New(o))
}

// Open serves the account kept in dir. Close it and open it again to test that a model's store lasts.
func Open(t testing.TB, dir string, o sandbox.Options) *Sandbox {
	t.Helper()
	server, err := sandbox.Open(dir, o)
	if err != nil {
		t.Fatal(err)
	}
	return serve(t, server)
}

func serve(t testing.TB, server *sandbox.Server) *Sandbox {
	t.Helper()
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Error(err)
		}
	})
	url, err := server.Listen("")
	if err != nil {
		t.Fatal(err)
	}
	return &Sandbox{Server: server, URL: url, Config: aws.Config{
		Region:       sandbox.DefaultRegion,
		BaseEndpoint: &url,
		Retryer:      func() aws.Retryer { return aws.NopRetryer{} },
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}, nil
		}),
	}}
}

// Clock moves only when told to. Give its Now to Options.Now. The zero value is ready to use.
type Clock struct{ elapsed atomic.Int64 }

// Now reads the clock.
func (c *Clock) Now() time.Time {
	return time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(c.elapsed.Load()))
}

// Advance moves the clock forward.
func (c *Clock) Advance(d time.Duration) { c.elapsed.Add(int64(d)) }

// WantError fails the test unless an SDK client's error has the code, and the fragment in its message.
func WantError(t testing.TB, err error, code, fragment string) {
	t.Helper()
	got, ok := errors.AsType[smithy.APIError](err)
	if !ok || got.ErrorCode() != code || !strings.Contains(got.ErrorMessage(), fragment) {
		t.Errorf("got error %v, want %s with %q", err, code, fragment)
	}
}
