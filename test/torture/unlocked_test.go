package torture

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"berth/test/drive"
)

const localJournal = ".terraform.tfstate.journal"

const vpcAndSubnet = `
resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "a" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.0.0/24"
}
`

func s3WithoutLock(t *testing.T) string {
	return strings.Replace(s3Backend(drive.Bucket(t, unwrapped)), "use_lockfile   = true", "", 1)
}

func httpWithoutLock(t *testing.T) string {
	var state atomic.Value
	state.Store([]byte(nil))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method == http.MethodPost {
			state.Store(body)
		}
		_, _ = w.Write(state.Load().([]byte))
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("terraform {\n backend \"http\" {\n address = %q\n}\n}\n", server.URL)
}

// unguarded lists the ways in which two runs can meet: the backend block, and the flags of the apply and of the other run.
func unguarded(t *testing.T) map[string][3]string {
	return map[string][3]string{
		"s3 without a lock":         {s3WithoutLock(t), "", ""},
		"http without a lock":       {httpWithoutLock(t), "", ""},
		"s3, the apply unlocked":    {s3Backend(drive.Bucket(t, unwrapped)), "-lock=false", ""},
		"s3, the other unlocked":    {s3Backend(drive.Bucket(t, unwrapped)), "", "-lock=false"},
		"local, the apply unlocked": {"", "-lock=false", ""},
		"local, the other unlocked": {"", "", "-lock=false"},
	}
}

func TestALiveJournalIsLeftAlone(t *testing.T) {
	for name, way := range unguarded(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, vpcAndSubnet+way[0])
			s.berth.Run("init")
			s.berth.Write("other.tfstate", `{"version": 4, "serial": 9, "lineage": "other"}`)
			commands := []string{"plan", "apply -auto-approve", "state rm aws_vpc.main", "state push -force other.tfstate"}
			if strings.HasPrefix(name, "s3") { // Each takes a beat of the apply's pulse.
				commands = commands[:2]
			}
			results := map[string]drive.Result{}
			s.disturb(on("CreateSubnet", func(*run) {
				for _, command := range commands {
					results[command] = s.berth.Try(strings.Fields(command + " " + way[2])...)
				}
			}), "apply -auto-approve "+way[1], "Apply complete! Resources: 2 added")
			for command, result := range results {
				code, text := 1, "The state is in use"
				if command == "plan" {
					code, text = 0, "Another run has not finished"
				}
				if result.Code != code || !strings.Contains(result.String(), text) || !strings.Contains(result.String(), "journal") {
					t.Errorf("%s: want exit %d and %q, got %s", command, code, text, result)
				}
			}
			s.settled()
		})
	}
}

func TestACrashWithoutALockIsRecovered(t *testing.T) {
	for name, backend := range map[string]string{"s3": s3WithoutLock(t), "http": httpWithoutLock(t)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, vpcAndSubnet+backend)
			s.berth.Run("init")
			s.disturb(on("CreateVpc", kill), "apply -auto-approve")
			s.berth.Says(0, "plan -out=saved", "aws_vpc.main: created", "1 to add", "stores nothing")
			s.berth.Says(1, "state list", "No state file was found")
			s.berth.Says(0, "apply saved", "1 added")
			s.settled()
		})
	}
}

func TestLockTimeoutWaitsForALiveJournal(t *testing.T) {
	t.Parallel()
	s := newStage(t, vpcAndSubnet)
	second := s.berth.Command("apply", "-auto-approve", "-lock-timeout=5m")
	output, err := second.StdoutPipe()
	second.Stderr = second.Stdout
	if err != nil {
		t.Fatal(err)
	}
	s.disturb(on("CreateSubnet", func(*run) {
		if err = second.Start(); err == nil {
			_, err = io.ReadFull(output, make([]byte, len("Waiting")))
		}
	}), "apply -auto-approve -lock=false", "2 added")
	if rest, _ := io.ReadAll(output); err != nil || second.Wait() != nil || !strings.Contains(string(rest), "0 added") {
		t.Errorf("%v: %s", err, rest)
	}
	s.settled()
}

// The first release could remove a journal under its writer, which then left one without a header.
func TestAJournalWithoutAHeaderNamesItsObjects(t *testing.T) {
	t.Parallel()
	s := newStage(t, vpcAndSubnet)
	s.disturb(before("CreateSubnet", kill), "apply -auto-approve")
	_, rest, _ := strings.Cut(s.berth.Read(localJournal), "\n")
	s.berth.Write(localJournal, rest)
	id := vpcID.FindString(s.berth.Says(0, "plan", "left objects that state lacks", "aws_vpc.main (vpc-"))
	s.berth.Run("import", "aws_vpc.main", id)
	s.berth.Apply()
	s.settled()
}

func TestAnErrorAboutAJournalGivesItsPath(t *testing.T) {
	t.Parallel()
	s := newStage(t, vpcAndSubnet+httpWithoutLock(t))
	s.berth.Run("init")
	s.disturb(before("CreateSubnet", kill), "apply -auto-approve")
	path := journalPath.FindString(s.berth.Says(0, "plan"))
	s.berth.Write(path, strings.Replace(s.berth.Read(path), "10.0.0.0", "10.9.9.9", 1))
	s.berth.Says(1, "plan", path+" cannot be used")
}

// The http backend has no place for a journal, so a runner that is lost takes its journal along.
func TestALostRunnerKeepsWhatWasStoredMidway(t *testing.T) {
	for name, runnerIsLost := range map[string]bool{"lost": true, "kept": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := vpcAndSubnet + httpWithoutLock(t)
			s := newStage(t, config)
			s.berth.Run("init")
			elsewhere := drive.Berth(t, t.TempDir(), s.berth.Endpoint)
			elsewhere.Write("main.tf", config)
			elsewhere.Run("init")
			once := on("CreateSubnet", func(r *run) {
				for tries := 0; tries < 300 && !strings.Contains(elsewhere.Try("state", "list").Stdout, "aws_vpc.main"); tries++ {
					time.Sleep(200 * time.Millisecond)
				}
				kill(r)
			})
			once.unsent = runnerIsLost
			s.disturb(once, "apply -auto-approve")
			if runnerIsLost {
				s.berth = elsewhere
			}
			s.berth.Apply()
			s.settled()
		})
	}
}

// approve runs an apply, and does something else while it waits for the answer "yes".
func (s *stage) approve(meanwhile func(), args ...string) string {
	cmd := s.berth.With("TF_INPUT=1").Command(append([]string{"apply"}, args...)...)
	answer, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		s.Fatal(err)
	}
	lines := bufio.NewScanner(output)
	for lines.Scan() && !strings.Contains(lines.Text(), "Do you want to") {
	}
	meanwhile()
	_, _ = io.WriteString(answer, "yes\n") // If it has ended, its output says why.
	var rest []string
	for lines.Scan() {
		rest = append(rest, lines.Text())
	}
	_ = cmd.Wait() // It is meant to fail.
	return strings.Join(rest, " ")
}

func TestAPlanGoesStaleWhileItAwaitsApproval(t *testing.T) {
	for name, meanwhile := range map[string]func(*stage){
		"another apply": func(s *stage) { s.berth.Apply("-lock=false") },
		"an edit":       func(s *stage) { s.berth.Write("range", "10.1.0.0/16") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, `resource "aws_vpc" "main" { cidr_block = file("range") }`)
			s.berth.Write("range", "10.0.0.0/16")
			if output := s.approve(func() { meanwhile(s) }, "-lock=false"); !strings.Contains(output, "The plan is stale") {
				t.Fatal(output)
			}
			s.berth.Apply()
			s.settled()
		})
	}
}

// Something that knows no journals stores another lineage's state under a running apply.
func TestAnOvertakenRunsObjectsAreListedUntilTheyAreSeenTo(t *testing.T) {
	t.Parallel()
	s := newStage(t, oneVPC+`resource "aws_eip" "it" {}`)
	overtake := func(*run) { s.berth.Write("terraform.tfstate", `{"version": 4, "serial": 7, "lineage": "theirs"}`) }
	s.disturb(on("CreateVpc", overtake), "apply -auto-approve -lock=false", "The other run's state stands", `"berth plan" records or lists`)
	s.berth.Says(0, "plan", "objects that state lacks")
	listed := s.berth.Says(0, "plan", "aws_vpc.main (vpc-", "aws_eip.it (eipalloc-")
	s.sim("ec2", "DeleteVpc", `{"VpcId": "`+vpcID.FindString(listed)+`"}`)
	s.berth.Run("state", "dismiss", "aws_eip.it")
	s.empty = append(s.empty, addressID.FindString(listed))
	s.berth.Apply()
	s.settled()
}
