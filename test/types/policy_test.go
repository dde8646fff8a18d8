package types

import (
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
)

var record = flag.Bool("record", false, "run the official provider, and write the operations that it calls to testdata/policies")

// policyFile lists every operation that the official provider calls to create, edit and destroy the row.
func (r row) policyFile() string { return filepath.Join("testdata", "policies", r.name+".txt") }

func TestRecordPolicies(t *testing.T) {
	if !*record {
		t.Skip("run with -record after a row or the official provider has changed")
	}
	for _, r := range rows(t) {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			server := sandboxtest.Start(t, sandbox.Options{})
			tofu := drive.Peer(t, "tofu", t.TempDir(), server.URL)
			r.install(tofu)
			first, second := steps(tofu)
			tofu.Run("init")
			first.Apply()
			second.Apply()
			second.Apply("-destroy")
			var lines []string
			for _, call := range server.Calls() {
				lines = append(lines, call.Service+":"+call.Operation+"\n")
			}
			slices.Sort(lines)
			if err := os.WriteFile(r.policyFile(), []byte(strings.Join(slices.Compact(lines), "")), 0o600); err != nil {
				t.Fatal(err)
			}
		})
	}
}

// denyAllBut gives the faults of a policy that allows only the listed operations.
func denyAllBut(allowed []string) (denials []sandbox.Fault) {
	codes := map[string]string{"ec2": "UnauthorizedOperation", "iam": "AccessDenied", "elb": "AccessDenied", "elbv2": "AccessDenied", "autoscaling": "AccessDenied"}
	for _, service := range sandbox.Services() {
		code, special := codes[service.Name]
		if !special {
			code = "AccessDeniedException"
		}
		for _, operation := range service.Operations {
			if !slices.Contains(allowed, service.Name+":"+operation.Name()) {
				denials = append(denials, sandbox.Fault{
					Service: service.Name, Operation: operation.Name(), Effect: sandbox.Fail, Code: code, Status: http.StatusForbidden,
				})
			}
		}
	}
	return denials
}

// The narrowest policy under which the official provider takes a row through its life must do for berth.
func TestTheOfficialProvidersPolicyIsEnough(t *testing.T) {
	for _, r := range rows(t) {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			allowed, err := os.ReadFile(r.policyFile())
			if err != nil {
				t.Fatalf("%v. Record it with: go test ./test/types -run TestRecordPolicies/%s -record", err, r.name)
			}
			server := sandboxtest.Start(t, sandbox.Options{Faults: denyAllBut(strings.Fields(string(allowed)))})
			tool := drive.Berth(t, t.TempDir(), server.URL)
			r.install(tool)
			first, second := steps(tool)
			first.Apply()
			second.Apply()
			second.Quiet()
			second.Apply("-destroy")
		})
	}
}

// A role that may only plan has no right to ask about what does not exist yet.
func TestPlanningNewObjectsNeedsNoPermission(t *testing.T) {
	for _, r := range rows(t) {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			// The rows' data sources need these, whichever tool reads them.
			allowed := strings.Fields(`sts:GetCallerIdentity ec2:DescribeAvailabilityZones ec2:DescribeImages ssm:GetParameter
				iam:ListPolicies iam:GetPolicy iam:GetPolicyVersion`)
			server := sandboxtest.Start(t, sandbox.Options{Faults: denyAllBut(allowed)})
			tool, _ := steps(drive.Berth(t, t.TempDir(), server.URL))
			r.install(tool)
			if plan := tool.Plan(); plan.Action(r.subject()) != "create" {
				t.Errorf("the subject is not to be created:\n%s", plan.Text)
			}
		})
	}
}
