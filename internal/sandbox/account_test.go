package sandbox_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"berth/internal/sandbox"
	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/sandboxtest"
)

// asIfKilled copies the folder of an open account, which is what a kill would leave behind.
func asIfKilled(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return copied
}

func invoke(s *sandbox.Server, service, operation, input string) string {
	return string(must(s.Invoke("", service, operation, []byte(input))))
}

func addLogGroup(s *sandbox.Server, name string) {
	invoke(s, "logs", "CreateLogGroup", fmt.Sprintf(`{"LogGroupName": %q}`, name))
}

func logGroups(s *sandbox.Server) (names []string) {
	for _, match := range regexp.MustCompile(`"LogGroupName":"(\w+)"`).FindAllStringSubmatch(invoke(s, "logs", "DescribeLogGroups", ""), -1) {
		names = append(names, match[1])
	}
	return names
}

func TestDeclarations(t *testing.T) {
	for _, service := range append(sandbox.Services(), smallS3) {
		if err := service.Check(); err != nil {
			t.Error(err)
		}
	}
}

func TestClone(t *testing.T) {
	dir := t.TempDir()
	original := sandboxtest.Open(t, dir, sandbox.Options{AccountID: must(cloud.ParseAccountID("000011112222"))}).Server
	addLogGroup(original, "both")
	vpcs := invoke(original, "ec2", "DescribeVpcs", "")
	clone := must(original.Clone())
	addLogGroup(original, "original")
	addLogGroup(clone, "clone")
	want(t, "the original", logGroups(original), []string{"both", "original"})
	want(t, "the clone", logGroups(clone), []string{"both", "clone"})
	want(t, "the clone's default VPC", invoke(clone, "ec2", "DescribeVpcs", ""), vpcs)
	want(t, "the clone's identity", invoke(clone, "sts", "GetCallerIdentity", ""), invoke(original, "sts", "GetCallerIdentity", ""))
	want(t, "what is on disk", logGroups(sandboxtest.Open(t, asIfKilled(t, dir), sandbox.Options{}).Server), []string{"both", "original"})
}

func TestChosenAccountID(t *testing.T) {
	const id = "000011112222"
	dir := t.TempDir()
	first := sandboxtest.Open(t, dir, sandbox.Options{AccountID: must(cloud.ParseAccountID(id))})
	s := sandboxtest.Open(t, asIfKilled(t, dir), sandbox.Options{}).Server
	for _, call := range [][3]string{
		{"sts", "GetCallerIdentity"}, {"ec2", "DescribeSubnets"}, {"ecs", "CreateCluster"}, {"kms", "CreateKey"},
		{"iam", "CreateUser", `{"UserName": "u"}`}, {"ecr", "CreateRepository", `{"RepositoryName": "app"}`},
	} {
		if out := invoke(s, call[0], call[1], call[2]); !strings.Contains(out, ":"+id+":") || strings.Contains(out, cloud.AccountID{}.String()) {
			t.Errorf("%s gives %s, want only ARNs of %s", call[1], out, id)
		}
	}
	want(t, "closing", first.Close(), nil)
	if _, err := sandbox.Open(dir, sandbox.Options{AccountID: must(cloud.ParseAccountID("999999999999"))}); !strings.Contains(fmt.Sprint(err), id) {
		t.Errorf("opening with another id gives %v, want an error that names %s", err, id)
	}
	if _, err := cloud.ParseAccountID("12345"); err == nil {
		t.Error("five digits were taken for an account id")
	}
}

func TestJournalAfterAKill(t *testing.T) {
	dir := t.TempDir()
	s := sandboxtest.Open(t, dir, sandbox.Options{}).Server
	addLogGroup(s, "a")
	vpcs := invoke(s, "ec2", "DescribeVpcs", "") // This read makes the default VPC.
	addLogGroup(s, "b")
	journal := string(must(os.ReadFile(filepath.Join(dir, "account.journal"))))
	lines := strings.SplitAfter(journal, "\n")
	open := func(dir, journal string) (*sandbox.Server, error) {
		want(t, "writing", os.WriteFile(filepath.Join(dir, "account.journal"), []byte(journal), 0o600), nil)
		s, err := sandbox.Open(dir, sandbox.Options{})
		if err == nil {
			t.Cleanup(func() { want(t, "closing", s.Close(), nil) })
		}
		return s, err
	}

	want(t, "the default VPC", invoke(must(open(t.TempDir(), journal)), "ec2", "DescribeVpcs", ""), vpcs)
	want(t, "a torn header", logGroups(must(open(t.TempDir(), journal[:5]))), nil)

	torn := t.TempDir()
	addLogGroup(must(open(torn, journal[:len(journal)-9])), "c")
	want(t, "a torn line and a second kill", logGroups(sandboxtest.Open(t, asIfKilled(t, torn), sandbox.Options{}).Server), []string{"a", "c"})

	want(t, "closing", s.Close(), nil)
	want(t, "a kill between saving and removing the journal", logGroups(must(open(dir, journal))), []string{"a", "b"})

	for fragment, bad := range map[string]string{
		"line 2":        lines[0] + "{\n" + lines[1],
		"already exist": lines[0] + lines[1] + lines[1],
		"has format 2":  `{"version":2}` + "\n",
	} {
		if _, err := open(t.TempDir(), bad); !strings.Contains(fmt.Sprint(err), fragment) {
			t.Errorf("got %v, want an error with %q", err, fragment)
		}
	}
}

func TestSavingDoesNotGrowWithTheAccount(t *testing.T) {
	var clock sandboxtest.Clock
	dir := t.TempDir()
	s := sandboxtest.Open(t, dir, sandbox.Options{Now: clock.Now}).Server
	count := 0
	write := func() {
		count++
		addLogGroup(s, fmt.Sprintf("g%05d", count))
	}
	// Allocations stand for the processor's work, since unlike time they are the same in every run.
	cost := func() (bytes int64, allocations float64) {
		before := must(os.Stat(filepath.Join(dir, "account.journal"))).Size()
		allocations = testing.AllocsPerRun(20, write)
		return must(os.Stat(filepath.Join(dir, "account.journal"))).Size() - before, allocations
	}
	write()
	smallBytes, smallAllocations := cost()
	for range 3000 {
		write()
	}
	largeBytes, largeAllocations := cost()
	if smallBytes == 0 || largeBytes != smallBytes || largeAllocations > 1.5*smallAllocations {
		t.Errorf("writes cost %d bytes and %v allocations at first, and later %d and %v", smallBytes, smallAllocations, largeBytes, largeAllocations)
	}
	want(t, "the files", must(filepath.Glob(filepath.Join(dir, "*.json"))), nil)
}
