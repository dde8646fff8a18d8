package http

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/hashicorp/go-retryablehttp"

	"berth/internal/backend"
	"berth/internal/state"
)

// Backend is one state. It has no workspaces, so it is its own store.
type Backend struct {
	update, lock, unlock call
	username, password   string
	headers              map[string]string
	client               *retryablehttp.Client

	held backend.LockInfo
}

type call struct {
	method string
	url    *url.URL // Nil if the call is not configured.
}

var (
	_ backend.Backend = (*Backend)(nil)

	errOneState = errors.New("the http backend has only the default workspace")
)

// Store implements backend.Backend.
func (b *Backend) Store(workspace string) (backend.Store, error) {
	if workspace != backend.DefaultWorkspace {
		return nil, errOneState
	}
	return b, nil
}

// Workspaces implements backend.Backend.
func (b *Backend) Workspaces(context.Context) ([]string, error) {
	return []string{backend.DefaultWorkspace}, nil
}

// Create implements backend.Backend.
func (b *Backend) Create(context.Context, string) error { return errOneState }

// Delete implements backend.Backend.
func (b *Backend) Delete(context.Context, string) error { return errOneState }

// String leaves out the parts of the URL where a token may be. The query can also choose the state, so its digest stays.
func (b *Backend) String() string {
	at := b.update.url
	if at.RawQuery == "" {
		return at.Scheme + "://" + at.Host + at.Path
	}
	return fmt.Sprintf("%s://%s%s (query %.4x)", at.Scheme, at.Host, at.Path, sha256.Sum256([]byte(at.RawQuery)))
}

// send makes a call, and gives an error for any status but the expected ones.
func (b *Backend) send(ctx context.Context, c call, body []byte, expected ...int) (status int, answer []byte, err error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, c.method, c.url.String(), body)
	if err != nil {
		return 0, nil, err
	}
	for name, value := range b.headers {
		request.Header.Set(name, value)
	}
	if b.username != "" {
		request.SetBasicAuth(b.username, b.password)
	}
	if sum := md5.Sum(body); len(body) > 0 {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Content-MD5", base64.StdEncoding.EncodeToString(sum[:]))
	}
	response, err := b.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // The whole URL is in it.
	}
	if err != nil {
		return 0, nil, err
	}
	answer, err = io.ReadAll(io.LimitReader(response.Body, state.MaxSize+1))
	err = errors.Join(err, response.Body.Close())
	if !slices.Contains(expected, response.StatusCode) {
		err = fmt.Errorf("the server answered %s with %d %s", c.method, response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response.StatusCode, answer, err
}

// Read implements backend.Store.
func (b *Backend) Read(ctx context.Context) ([]byte, error) {
	status, data, err := b.send(ctx, call{http.MethodGet, b.update.url}, nil, http.StatusOK, http.StatusNoContent, http.StatusNotFound)
	if status != http.StatusOK {
		data = nil
	}
	return data, err
}

// Write implements backend.Store.
func (b *Backend) Write(ctx context.Context, data []byte) error {
	target := *b.update.url
	if query := target.Query(); b.held.ID != "" {
		query.Set("ID", b.held.ID)
		target.RawQuery = query.Encode()
	}
	_, _, err := b.send(ctx, call{b.update.method, &target}, data, http.StatusOK, http.StatusCreated, http.StatusNoContent)
	return err
}

// Lock implements backend.Store. With no lock_address there is no lock, as for Terraform and OpenTofu.
func (b *Backend) Lock(ctx context.Context, info backend.LockInfo) error {
	if b.lock.url == nil {
		return backend.ErrNoLock
	}
	body, _ := json.Marshal(info) // Plain fields always encode.
	status, answer, err := b.send(ctx, b.lock, body, http.StatusOK, http.StatusConflict, http.StatusLocked)
	if err != nil {
		return err
	}
	held := &backend.LockedError{}
	_ = json.Unmarshal(answer, &held.Holder)
	if status != http.StatusOK && held.Holder.ID != info.ID { // Without it, the holder is just unknown.
		return held
	}
	b.held = info
	return nil
}

// Unlock implements backend.Store.
func (b *Backend) Unlock(ctx context.Context, id string) error {
	if b.unlock.url == nil {
		return nil
	}
	b.held.ID = id
	body, _ := json.Marshal(b.held) // Plain fields always encode.
	b.held = backend.LockInfo{}
	_, _, err := b.send(ctx, b.unlock, body, http.StatusOK)
	return err
}

var errNoJournal = fmt.Errorf("%w: the http backend has no place for one", backend.ErrNoJournal)

// JournalPath implements backend.JournalStore.
func (b *Backend) JournalPath() string { return "" }

// ReadJournal implements backend.JournalStore.
func (b *Backend) ReadJournal(context.Context) ([]byte, error) { return nil, nil }

// JournalInUse implements backend.JournalStore.
func (b *Backend) JournalInUse(context.Context) (bool, error) { return false, nil }

// StartJournal implements backend.JournalStore.
func (b *Backend) StartJournal(context.Context, []byte) error { return errNoJournal }

// AppendJournal implements backend.JournalStore.
func (b *Backend) AppendJournal(context.Context, []byte) error { return errNoJournal }

// ReleaseJournal implements backend.JournalStore.
func (b *Backend) ReleaseJournal(context.Context) {}

// RemoveJournal implements backend.JournalStore.
func (b *Backend) RemoveJournal(context.Context) error { return nil }
