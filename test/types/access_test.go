package types

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
)

// A policy can name the objects that it covers, and then denies a whole call that asks for one more.
func TestOneDeniedNameDoesNotFailItsBatch(t *testing.T) {
	t.Parallel()
	server := sandboxtest.Start(t, sandbox.Options{})
	tool := drive.Berth(t, t.TempDir(), server.URL)
	const repositories = `
resource "aws_ecr_repository" "it" {
  for_each = toset(%s)
  name     = each.key
}`
	sim := func(name string) {
		if _, err := server.Invoke("", "ecr", "CreateRepository", fmt.Appendf(nil, `{"RepositoryName": %q}`, name)); err != nil {
			t.Fatal(err)
		}
	}
	sim("taken")
	tool.Write("main.tf", fmt.Sprintf(repositories, `["taken", "forbidden", "free"]`))
	tool.Endpoint = server.Behind(t, func(w http.ResponseWriter, r *http.Request, body string) {
		if strings.Contains(body, "forbidden") {
			deny(w)
			return
		}
		server.ServeHTTP(w, r)
	})
	text := tool.Says(1, "plan", `aws_ecr_repository.it["taken"] (taken)`)
	if strings.Contains(text, `it["free"]`) {
		t.Errorf("the answer for one name was taken for another's:\n%s", text)
	}
	tool.Says(0, "plan -adopt", "Cannot tell whether the object exists already", "1 to import, 2 to add")
	tool.Write("main.tf", fmt.Sprintf(repositories, `["taken", "free"]`))
	tool.Apply("-adopt")
	tool.Quiet()
}

func deny(w http.ResponseWriter) {
	w.WriteHeader(http.StatusBadRequest)
	_, _ = io.WriteString(w, `{"__type": "AccessDeniedException", "message": "No policy allows this."}`)
}

func TestLogGroupsCanBeReadAsTheOfficialProviderDoes(t *testing.T) {
	t.Parallel()
	server := sandboxtest.Start(t, sandbox.Options{})
	tool := drive.Berth(t, t.TempDir(), server.Behind(t, func(w http.ResponseWriter, r *http.Request, body string) {
		if strings.Contains(body, "logGroupIdentifiers") {
			deny(w)
			return
		}
		server.ServeHTTP(w, r)
	}))
	tool.Write("main.tf", `
resource "aws_cloudwatch_log_group" "it" {
  for_each = toset(["web", "web-api"])
  name     = each.key
}`)
	tool.Apply()
	tool.Quiet()
}

func TestAnInstanceRoleBringsItsRegion(t *testing.T) {
	t.Parallel()
	metadata := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
		_, _ = io.WriteString(w, map[string]string{
			"/latest/api/token":                           "token",
			"/latest/meta-data/iam/security-credentials/": "runner",
			"/latest/meta-data/iam/security-credentials/runner": `{"Code": "Success", "AccessKeyId": "test", "SecretAccessKey": "test",
				"Token": "test", "Expiration": "2999-01-01T00:00:00Z"}`,
			"/latest/dynamic/instance-identity/document": `{"region": "eu-west-1"}`,
		}[r.URL.Path])
	}))
	t.Cleanup(metadata.Close)
	tool := drive.Berth(t, t.TempDir(), sandboxtest.Start(t, sandbox.Options{}).URL).
		With("AWS_EC2_METADATA_SERVICE_ENDPOINT="+metadata.URL, "AWS_EC2_METADATA_DISABLED=false", "AWS_REGION=", "AWS_DEFAULT_REGION=")
	tool.Write("main.tf", "data \"aws_region\" \"it\" {}\noutput \"region\" { value = data.aws_region.it.region }")

	// With keys from elsewhere, the machine's region may not be the one that is meant.
	tool.Says(1, "plan", "No region is set")
	onInstance := tool.With("AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=")
	onInstance.Says(0, "plan", `region = "eu-west-1"`)
	onInstance.With("AWS_REGION=us-east-2").Says(0, "plan", `region = "us-east-2"`)
}

func TestBackendsSayWhatTheyRetry(t *testing.T) {
	t.Parallel()
	var failing atomic.Bool
	failOnce := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if failing.Swap(false) {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
	empty := httptest.NewServer(failOnce(http.NotFoundHandler()))
	t.Cleanup(empty.Close)
	for notice, block := range map[string]string{
		"Retrying the http backend: the server answered HTTP 502": fmt.Sprintf("backend \"http\" {\naddress = %q\nretry_wait_min = 0\n}", empty.URL),
		"Retrying S3 ": fmt.Sprintf("backend \"s3\" {\nbucket = %q\nkey = \"k\"\nuse_path_style = true\nendpoints = { s3 = %q }\n}",
			drive.BucketName, drive.Bucket(t, failOnce)),
	} {
		tool := drive.Berth(t, t.TempDir(), sandboxtest.Start(t, sandbox.Options{}).URL)
		tool.Write("main.tf", "terraform {\n"+block+"\n}")
		tool.Run("init")
		failing.Store(true)
		if result := tool.Try("output", "-json"); result.Code != 0 || !strings.Contains(result.Stderr, notice) || strings.TrimSpace(result.Stdout) != "{}" {
			t.Errorf("want %q beside an empty result, got %s", notice, result)
		}
	}
}
