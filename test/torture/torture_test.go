// Package torture kills berth at random moments, under injected faults, and requires that nothing is lost or doubled.
package torture

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"berth/internal/sandbox"
	"berth/test/drive"
)

var (
	rounds = flag.Int("rounds", 6, "how many rounds to run; every second one has its state in S3")
	first  = flag.Int("first", 0, "the seed of the first round")
)

// killer stands before both servers, and kills the running berth at a chosen request.
type killer struct {
	mu      sync.Mutex
	process *os.Process
	left    int
	after   bool // Whether the fatal request takes effect.
	serving sync.WaitGroup
}

func (k *killer) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		k.mu.Lock()
		k.serving.Add(1)
		defer k.serving.Done()
		k.left--
		victim, fatal, after := k.process, k.left == 0 && k.process != nil, k.after
		k.mu.Unlock()
		if !fatal {
			next.ServeHTTP(w, r)
			return
		}
		defer func() { _ = victim.Kill() }() // It may have ended by itself.
		if after {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
	})
}

// round is one account and one state, taken through apply and destroy.
type round struct {
	*testing.T
	random  *rand.Rand
	account *sandbox.Server
	killer  killer
	berth   drive.Tool
	backend string // The backend block; empty for local state.
}

func TestNothingIsLostOrDoubled(t *testing.T) {
	for seed := *first; seed < *first+*rounds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := &round{T: t, random: rand.New(rand.NewPCG(uint64(seed), 7)), account: sandbox.New(sandbox.Options{LagScale: 0.3})}
			server := httptest.NewServer(r.killer.wrap(r.account))
			t.Cleanup(server.Close)
			if r.berth = drive.Berth(t, "", server.URL); seed%2 == 1 {
				r.backend = s3Backend(drive.Bucket(t, r.killer.wrap))
			}
			r.checkOut()
			empty := drive.Inventory(r, r.account)
			r.torture(uint64(seed), "apply", 130)
			r.berth.Quiet()
			if diff := cmp.Diff(r.berth.Recorded(), slices.DeleteFunc(drive.Inventory(r, r.account), func(id string) bool { return slices.Contains(empty, id) })); diff != "" {
				t.Fatalf("-state +account\n%s", diff)
			}
			r.torture(uint64(seed), "destroy", 130)
			if diff := cmp.Diff(empty, drive.Inventory(r, r.account)); diff != "" || len(r.berth.Recorded()) > 0 {
				t.Fatalf("after the destroy, state has %v, and the account:\n%s", r.berth.Recorded(), diff)
			}
		})
	}
}

func s3Backend(endpoint string) string {
	return fmt.Sprintf(`terraform {
  backend "s3" {
    bucket         = %q
    key            = "stack.tfstate"
    use_lockfile   = true
    use_path_style = true
    endpoints      = { s3 = %q }
  }
}`, drive.BucketName, endpoint)
}

// checkOut gives berth a new working folder, as a new CI runner has.
func (r *round) checkOut() {
	r.berth.Dir = drive.Copy(r, "examples", "fargate")
	extra, err := os.ReadFile("testdata/extra.tf")
	if err != nil {
		r.Fatal(err)
	}
	r.berth.Write("extra.tf", string(extra)+r.backend)
	r.berth.Run("init")
}

var lockID = regexp.MustCompile(`force-unlock ([0-9a-f-]{36})`)

// torture kills a command twice, and then lets it run to its end.
func (r *round) torture(seed uint64, command string, requests int) {
	var faults []sandbox.Fault
	for _, text := range []string{"*:*,reset-after,p=0.03", "*:*,reset,p=0.01", "*:*,500,p=0.01", "*:*,throttle,p=0.01", "*:*,delay=15ms,p=0.2"} {
		fault, err := sandbox.ParseFault(text)
		if err != nil {
			r.Fatal(err)
		}
		faults = append(faults, fault)
	}
	r.account.Inject(faults, seed)
	for range 2 {
		r.kill(command, 1+r.random.IntN(requests))
		if r.backend != "" {
			r.checkOut()
			if id := lockID.FindStringSubmatch(r.berth.Try("state", "rm", "-dry-run", "terraform_data.absent").Stderr); id != nil {
				r.berth.Run("force-unlock", "-force", id[1])
			}
		}
	}
	r.account.Inject(nil, 0)
	r.Log(summary(r.berth.Run(command, "-auto-approve")))
}

func (r *round) kill(command string, request int) {
	var output strings.Builder
	cmd := r.berth.Command(command, "-auto-approve")
	cmd.Stdout, cmd.Stderr = &output, &output
	r.killer.mu.Lock()
	err := cmd.Start()
	r.killer.process, r.killer.left, r.killer.after = cmd.Process, request, r.random.IntN(4) > 0
	r.killer.mu.Unlock()
	if err != nil {
		r.Fatal(err)
	}
	_ = cmd.Wait() // It is meant to die.
	r.killer.mu.Lock()
	defer r.killer.mu.Unlock()
	r.killer.process = nil
	r.killer.serving.Wait()
	r.Logf("%s, to be killed at request %d:\n%s", command, request, summary(output.String()))
}

// summary leaves the diffs out of a run's output.
func summary(output string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, "    ") || strings.Contains(line, " resource \"")
	}), "\n")
}
