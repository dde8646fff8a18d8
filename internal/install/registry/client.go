// Package registry speaks to registries and network mirrors: discovery, tokens, retries and downloads.
package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	svchost "github.com/hashicorp/terraform-svchost"

	"berth/internal/base/notice"
	"berth/internal/install/cliconfig"
)

// The limits on what a server may send.
const (
	MaxDocument = 32 << 20
	MaxDownload = 4 << 30

	// stallLimit is how long a download may deliver nothing.
	stallLimit = 2 * time.Minute
)

// ErrNotFound matches the error for an answer of 404.
var ErrNotFound = errors.New("not found")

// Client is not safe for concurrent use.
type Client struct {
	http     *http.Client
	settings *cliconfig.Config
	notify   *notice.Board
	services map[svchost.Hostname]map[string]string
}

// NewClient returns a client that has not yet made a request.
func NewClient(transport *http.Client, settings *cliconfig.Config, notify *notice.Board) *Client {
	return &Client{transport, settings, notify, map[svchost.Hostname]map[string]string{}}
}

// Show spells a URL without the parts that may hold secrets.
func Show(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }

type statusError struct {
	code int
	host svchost.Hostname // Whose token was due, if any.
}

func (e statusError) Is(target error) bool {
	return target == ErrNotFound && e.code == http.StatusNotFound
}

func (e statusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.code, http.StatusText(e.code))
	if e.host != "" && (e.code == http.StatusUnauthorized || e.code == http.StatusForbidden) {
		variable := "TF_TOKEN_" + strings.NewReplacer("-", "__", ".", "_").Replace(string(e.host))
		text += fmt.Sprintf("; give a valid token in %s, or in a credentials block of the CLI configuration", variable)
	}
	return text
}

// Answer is a whole response.
type Answer struct {
	URL    *url.URL // After redirects.
	Header http.Header
	Body   []byte
}

// Resolve reads a URL that the answer gave, which may be relative.
func (a Answer) Resolve(reference string) (*url.URL, error) {
	u, err := a.URL.Parse(reference)
	if err != nil || reference == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, fmt.Errorf("%s gave a location that is not an HTTP URL", Show(a.URL))
	}
	return u, nil
}

// Get reads a document, with the token of the given host unless that is empty.
func (c *Client) Get(ctx context.Context, host svchost.Hostname, u *url.URL) (answer Answer, err error) {
	var token string
	if host != "" {
		if token, err = c.settings.Token(ctx, host); err != nil {
			return answer, err
		}
	}
	err = c.retry(ctx, c.settings.Retries, u, func(ctx context.Context) error {
		if c.settings.Timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, c.settings.Timeout)
			defer cancel()
		}
		return c.request(ctx, u, host, token, func(response *http.Response) error {
			body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, MaxDocument))
			answer = Answer{response.Request.URL, response.Header, body}
			return err
		})
	})
	return answer, err
}

// GetJSON is Get for a JSON document.
func (c *Client) GetJSON(ctx context.Context, host svchost.Hostname, u *url.URL, document any) (Answer, error) {
	answer, err := c.Get(ctx, host, u)
	if err == nil && json.Unmarshal(answer.Body, document) != nil {
		err = fmt.Errorf("%s did not answer with the JSON that its protocol calls for", Show(u))
	}
	return answer, err
}

// Download saves a file. progress is told the bytes so far and the total, or -1 if that is unknown.
func (c *Client) Download(ctx context.Context, u *url.URL, path string, retries int, progress func(done, total int64)) error {
	return c.retry(ctx, retries, u, func(ctx context.Context) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stalled := time.AfterFunc(stallLimit, cancel)
		defer stalled.Stop()
		return c.request(ctx, u, "", "", func(response *http.Response) error {
			file, err := os.Create(path)
			if err != nil {
				return err
			}
			counted := &counter{report: func(done int64) {
				stalled.Reset(stallLimit)
				progress(done, response.ContentLength)
			}}
			_, err = io.Copy(io.MultiWriter(file, counted), http.MaxBytesReader(nil, response.Body, MaxDownload))
			return errors.Join(err, file.Close())
		})
	})
}

type counter struct {
	done   int64
	report func(done int64)
}

func (c *counter) Write(data []byte) (int, error) {
	c.done += int64(len(data))
	c.report(c.done)
	return len(data), nil
}

func (c *Client) request(ctx context.Context, u *url.URL, host svchost.Hostname, token string, read func(*http.Response) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "berth")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent {
		return statusError{response.StatusCode, host}
	}
	return read(response)
}

// retry tries again after a broken connection, a throttle or a server's own failure.
// Unlike a retrying HTTP client, it also covers a connection that breaks while the body is read.
func (c *Client) retry(ctx context.Context, retries int, u *url.URL, attempt func(context.Context) error) error {
	for pause := 250 * time.Millisecond; ; pause, retries = min(2*pause, 10*time.Second), retries-1 {
		err := attempt(ctx)
		if err == nil {
			return nil
		}
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		status, answered := errors.AsType[statusError](err)
		if excess, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return fmt.Errorf("%s is larger than the limit of %d MiB", Show(u), excess.Limit>>20)
		}
		if retries <= 0 || answered && status.code < 500 && status.code != http.StatusTooManyRequests {
			return fmt.Errorf("%s: %w", Show(u), err)
		}
		reason := notice.NoAnswer(err)
		if answered {
			reason = fmt.Sprintf("the server answered HTTP %d", status.code)
		}
		c.notify.Retrying(Show(u), reason)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Service finds where a host offers a protocol, such as "modules.v1".
func (c *Client) Service(ctx context.Context, host svchost.Hostname, id string) (*url.URL, error) {
	discovery := Answer{URL: &url.URL{Scheme: "https", Host: string(host), Path: "/.well-known/terraform.json"}}
	services, known := c.settings.Services[host]
	if !known {
		services, known = c.services[host]
	}
	if !known {
		var document map[string]any
		answer, err := c.GetJSON(ctx, host, discovery.URL, &document)
		if err != nil { // Not wrapped: a 404 here does not mean that a package is unknown.
			return nil, errors.New("cannot find the services of " + host.ForDisplay() + ": " + err.Error())
		}
		services = map[string]string{}
		for name, value := range document {
			location, _ := value.(string)
			if u, err := answer.Resolve(location); err == nil {
				services[name] = u.String()
			}
		}
		c.services[host] = services
	}
	if services[id] == "" {
		return nil, fmt.Errorf("%s does not offer %s, so it is not a registry of that kind", host.ForDisplay(), id)
	}
	return discovery.Resolve(services[id])
}
