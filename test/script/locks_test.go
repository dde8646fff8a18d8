package script

import (
	"bufio"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
)

// onS3 drives a configuration whose state is in a bucket behind wrap.
func onS3(t *testing.T, settings string, wrap func(http.Handler) http.Handler) drive.Tool {
	t.Parallel()
	tool := drive.Berth(t, t.TempDir(), sandboxtest.Start(t, sandbox.Options{}).URL)
	tool.Write("main.tf", fmt.Sprintf(`terraform {
  backend "s3" {
    %s
    bucket         = %q
    use_path_style = true
    use_lockfile   = true
    endpoints      = { s3 = %q }
  }
}
resource "terraform_data" "it" {}
`, settings, drive.BucketName, drive.Bucket(t, wrap)))
	return tool
}

func TestABackendIsCompletedAsAdvised(t *testing.T) {
	berth := onS3(t, "", func(bucket http.Handler) http.Handler { return bucket })
	berth.Says(1, "init", `"berth init -backend-config"`)
	berth.Run("init", "-backend-config=key=app")
	berth.Apply()
	berth.Quiet()
}

func TestALockThatIsLeftIsFreedAsAdvised(t *testing.T) {
	var stuck atomic.Bool
	berth := onS3(t, `key = "app"`, func(bucket http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if stuck.Load() && r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, ".tflock") {
				http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
				return
			}
			bucket.ServeHTTP(w, r)
		})
	})
	berth.Run("init")
	advised := regexp.MustCompile(`"berth (force-unlock [\w-]+)"`)
	stuck.Store(true)
	fromHolder := advised.FindStringSubmatch(berth.Says(1, "apply -auto-approve", "could not be released"))
	stuck.Store(false)
	fromNext := advised.FindStringSubmatch(berth.Says(1, "plan", "If you are sure that it has ended"))
	if fromHolder == nil || fromNext == nil || fromHolder[1] != fromNext[1] {
		t.Fatalf("the run that left the lock advises %q, and the next %q", fromHolder, fromNext)
	}

	// A run that waits, as the error also advises, goes on once the lock is free.
	waiter := berth.Command("plan", "-detailed-exitcode", "-lock-timeout=5m")
	output, err := waiter.StdoutPipe()
	waiter.Stderr = waiter.Stdout
	if err != nil || waiter.Start() != nil {
		t.Fatal("cannot start a plan:", err)
	}
	if line, err := bufio.NewReader(output).ReadString('\n'); !strings.HasPrefix(line, "Waiting") {
		t.Fatalf("the plan did not wait: %q, %v", line, err)
	}
	berth.Says(0, fromNext[1]+" -force")
	if err := waiter.Wait(); err != nil {
		t.Errorf("the plan that waited: %v", err)
	}
}
