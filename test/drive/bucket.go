package drive

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// BucketName is the bucket that Bucket serves.
const BucketName = "state"

// Bucket serves an empty S3 bucket on loopback, behind wrap, for the length of a test.
func Bucket(t testing.TB, wrap func(http.Handler) http.Handler) (endpoint string) {
	t.Helper()
	store := s3mem.New()
	if err := store.CreateBucket(BucketName); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(wrap(gofakes3.New(store).Server()))
	t.Cleanup(server.Close)
	return server.URL
}
