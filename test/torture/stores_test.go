package torture

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"berth/test/drive"
	"berth/test/peers"
)

func unwrapped(next http.Handler) http.Handler { return next }

// counter replaces one object in every apply, and logs each creation and destruction.
func counter(log string) string {
	return fmt.Sprintf(`variable "n" {}
resource "terraform_data" "it" {
  triggers_replace = var.n
  provisioner "local-exec" {
    command = "echo +${self.id} >> %s"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "echo -${self.id} >> %[1]s"
  }
}
output "id" { value = terraform_data.it.id }
`, log)
}

func TestTwentyRacingAppliesLeaveOneResult(t *testing.T) {
	for name, backend := range map[string]string{"local": "", "s3": s3Backend(drive.Bucket(t, unwrapped)), "http": httpBackend(t)} {
		t.Run(name, func(t *testing.T) {
			berth := drive.Berth(t, t.TempDir(), peers.Nowhere)
			berth.Write("main.tf", counter("log")+backend)
			berth.Run("init")
			var racers sync.WaitGroup
			for n := range 20 {
				racers.Go(func() {
					if result := berth.Try("apply", "-auto-approve", "-lock-timeout=5m", fmt.Sprint("-var=n=", n)); result.Code != 0 {
						t.Error(result)
					}
				})
			}
			racers.Wait()
			log := strings.Fields(berth.Read("log"))
			for i := 1; i < len(log); i += 2 {
				if log[i] != "-"+log[i-1][1:] {
					t.Fatalf("%s was not destroyed before the next was made: %v", log[i-1], log)
				}
			}
			if len(log) != 39 || "+"+berth.Run("output", "-raw", "id") != log[38] || !strings.Contains(berth.Run("state", "pull"), `"serial": 20`) {
				t.Errorf("the state is not the last of twenty applies: %v", log)
			}
		})
	}
}

// httpBackend serves one state with a lock, and gives the block for it.
func httpBackend(t *testing.T) string {
	var mu sync.Mutex
	var state, lock []byte
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		switch _, password, _ := r.BasicAuth(); {
		case password != "open-sesame":
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodGet:
			_, _ = w.Write(state)
		case r.Method == http.MethodPost && strings.Contains(string(lock), `"`+r.URL.Query().Get("ID")+`"`):
			state = body
		case r.Method == "LOCK" && lock == nil:
			lock = body
		case r.Method == "UNLOCK":
			lock = nil
		default:
			w.WriteHeader(http.StatusLocked)
			_, _ = w.Write(lock)
		}
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("terraform {\n backend \"http\" {\n address = %q\n lock_address = %[1]q\n unlock_address = %[1]q\n username = \"ci\"\n password = \"open-sesame\"\n}\n}\n", server.URL)
}

func TestOpenTofuReadsWhatBerthStoresOverHTTP(t *testing.T) {
	berth := drive.Berth(t, t.TempDir(), peers.Nowhere).With("TF_VAR_n=1")
	berth.Write("main.tf", counter("log")+httpBackend(t))
	berth.Run("init")
	if output := berth.Apply(); !strings.Contains(output, "the http backend has no place for one") {
		t.Errorf("berth did not say that the journal is local:\n%s", output)
	}
	tofu := drive.Peer(t, "tofu", berth.Dir, peers.Nowhere).With("TF_VAR_n=1")
	tofu.Quiet() // On the directory that berth set up, with no init of its own.
	tofu.Apply("-var=n=2")
	berth.Quiet("-var=n=2")
}

// refusing denies the writes to S3 that a function picks.
func refusing(refuse func(key string) bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut && refuse(r.URL.Path) {
				http.Error(w, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, r)
		})
	}
}

func inBucket(t *testing.T, config string, refuse func(key string) bool) drive.Tool {
	berth := drive.Berth(t, t.TempDir(), peers.Nowhere).With("TF_VAR_n=1")
	berth.Write("main.tf", config+s3Backend(drive.Bucket(t, refusing(refuse))))
	berth.Run("init")
	return berth
}

func TestAPolicyThatAllowsOnlyTheStateStillWorks(t *testing.T) {
	berth := inBucket(t, counter("log"), func(key string) bool { return strings.Contains(key, "journal") })
	if output := berth.Apply(); !strings.Contains(output, "A crash can be recovered only from this directory") {
		t.Errorf("berth did not say what protection is missing:\n%s", output)
	}
	berth.Quiet()
}

func TestAPolicyThatAllowsNoDeleteStillWorks(t *testing.T) {
	bucket := drive.Bucket(t, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "journal") || r.URL.Query().Has("delete") {
				http.Error(w, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>", http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	berth := drive.Berth(t, t.TempDir(), peers.Nowhere)
	berth.Write("main.tf", counter("log")+s3Backend(bucket))
	berth.Run("init")
	for _, n := range []string{"TF_VAR_n=1", "TF_VAR_n=2"} {
		if output := berth.With(n).Apply(); strings.Contains(output, "Warning") {
			t.Errorf("with %s, berth warned:\n%s", n, output)
		}
	}
}

func TestAStateThatCannotBeWrittenIsKeptAndCanBePushed(t *testing.T) {
	var repaired atomic.Bool
	berth := inBucket(t, counter("log"), func(key string) bool { return strings.HasSuffix(key, ".tfstate") && !repaired.Load() })
	if result := berth.Try("apply", "-auto-approve"); result.Code != 1 || !strings.Contains(result.Stderr, "berth state push errored.tfstate") {
		t.Fatal(result)
	}
	repaired.Store(true)
	berth.Run("state", "push", "errored.tfstate")
	berth.Quiet()
}

func TestAJournalThatFailsStopsNewSteps(t *testing.T) {
	var writes atomic.Int32
	chain := "resource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"b\" { input = terraform_data.a.id }\n"
	berth := inBucket(t, chain, func(key string) bool { return strings.Contains(key, "journal") && writes.Add(1) > 1 })
	if result := berth.Try("apply", "-auto-approve"); result.Code != 1 || !strings.Contains(result.Stderr, "Cannot write the journal") {
		t.Fatal(result)
	}
	if recorded := berth.Run("state", "list"); recorded != "terraform_data.a\n" {
		t.Errorf("state has %q; want just the object that was made", recorded)
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	berth := drive.Berth(t, t.TempDir(), peers.Nowhere).With("TF_VAR_n=1")
	berth.Write("main.tf", counter("log"))
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	// The provisioner of the first apply fills the disk for the steps after it.
	berth.Write("fill.tf", `resource "terraform_data" "fill" {
  provisioner "local-exec" { command = "ln -sf /dev/full .terraform.tfstate.journal" }
}
resource "terraform_data" "later" { input = terraform_data.fill.id }`)
	if result := berth.Try("apply", "-auto-approve", "-target=terraform_data.later"); result.Code != 1 || !strings.Contains(result.Stderr, "no space left") {
		t.Fatal(result)
	}
	if _, err := os.Lstat(filepath.Join(berth.Dir, ".terraform.tfstate.journal")); err == nil || berth.Run("state", "list") != "terraform_data.fill\n" {
		t.Error("state should hold the one object that was made, and the journal should be gone")
	}
}
