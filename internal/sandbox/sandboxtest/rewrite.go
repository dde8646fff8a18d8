package sandboxtest

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"
)

// Rewritten serves the same account at a second URL, where edit has the last word on each answer's body.
// It is for what AWS reports of things that the sandbox does not model, such as another account.
func (s *Sandbox) Rewritten(t testing.TB, edit func(answer string) string) (url string) {
	return s.Behind(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, edit(answer.Body.String())) // A client that has left fails its own test.
	})
}

// Behind gives the URL of a handler that sees each request's body, and may pass the request on to ServeHTTP.
func (s *Sandbox) Behind(t testing.TB, handle func(w http.ResponseWriter, r *http.Request, body string)) (url string) {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handle(w, r, string(body))
	}))
	t.Cleanup(front.Close)
	return front.URL
}
