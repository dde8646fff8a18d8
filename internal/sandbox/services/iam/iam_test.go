package iam_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

const (
	trust  = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":["sts:AssumeRole"],"Principal":{"AWS":["111111111111"]}}]}`
	grants = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:*","Resource":"*"}]}`
	policy = "arn:aws:iam::123456789012:policy/read"
)

func start(t *testing.T) (s *sandboxtest.Sandbox, clock *sandboxtest.Clock, call func(operation, input string, args ...any) error) {
	clock = new(sandboxtest.Clock)
	s = sandboxtest.Start(t, sandbox.Options{Now: clock.Now})
	return s, clock, func(operation, input string, args ...any) error {
		_, err := s.Invoke("", "iam", operation, fmt.Appendf(nil, input, args...))
		return err
	}
}

func check(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestRefusals(t *testing.T) {
	_, clock, call := start(t)
	const createRole, web = `{"RoleName": %q, "AssumeRolePolicyDocument": %q}`, `{"RoleName": "web"}`
	check(t, call("CreateRole", createRole, "web", trust), "")
	check(t, call("CreateRole", createRole, "WEB", trust), "Role with name WEB already exists.")
	check(t, call("CreateRole", createRole, "other", grants), "Has prohibited field Resource")
	chained := strings.Replace(trust, "111111111111", "arn:aws:iam::123456789012:role/web", 1)
	check(t, call("CreateRole", createRole, "other", chained), "Invalid principal in policy")
	clock.Advance(time.Second)
	check(t, call("CreateRole", createRole, "other", chained), "")

	const putInline = `{"RoleName": "web", "PolicyName": "own", "PolicyDocument": %q}`
	check(t, call("PutRolePolicy", putInline, trust), "should not specify a principal")
	check(t, call("PutRolePolicy", putInline, strings.Replace(grants, "Resource", "Resources", 1)), "Syntax errors in policy.")
	check(t, call("PutRolePolicy", putInline, strings.Replace(grants, "s3:*", "s3:"+strings.Repeat("x", 10240), 1)), "Maximum policy size")
	check(t, call("PutRolePolicy", putInline, grants), "")
	check(t, call("DeleteRole", web), "must delete policies first")

	const attachment = `{"RoleName": "web", "PolicyArn": "` + policy + `"}`
	check(t, call("AttachRolePolicy", attachment), "does not exist or is not attachable")
	check(t, call("CreatePolicy", `{"PolicyName": "read", "PolicyDocument": %q}`, grants), "")
	check(t, call("AttachRolePolicy", attachment), "")
	check(t, call("DeleteRole", web), "must detach all policies first")
	check(t, call("DeletePolicy", `{"PolicyArn": %q}`, policy), "attached to entities")
	for range 4 {
		check(t, call("CreatePolicyVersion", `{"PolicyArn": %q, "PolicyDocument": %q}`, policy, grants), "")
	}
	check(t, call("CreatePolicyVersion", `{"PolicyArn": %q, "PolicyDocument": %q}`, policy, grants), "can have up to 5 versions")
	check(t, call("DeletePolicyVersion", `{"PolicyArn": %q, "VersionId": "v1"}`, policy), "Cannot delete the default version")

	check(t, call("CreateInstanceProfile", `{"InstanceProfileName": "host"}`), "")
	check(t, call("AddRoleToInstanceProfile", `{"InstanceProfileName": "host", "RoleName": "web"}`), "")
	check(t, call("AddRoleToInstanceProfile", `{"InstanceProfileName": "host", "RoleName": "other"}`), "LimitExceeded")
	check(t, call("DeleteRole", web), "must remove roles from instance profile first")

	check(t, call("CreateServiceLinkedRole", `{"AWSServiceName": "ecs.amazonaws.com"}`), "")
	check(t, call("CreateServiceLinkedRole", `{"AWSServiceName": "ecs.amazonaws.com"}`), "has been taken")
	check(t, call("DeleteRole", `{"RoleName": "AWSServiceRoleForECS"}`), "only modifiable by AWS")
}

func TestDetailsPageAndHoldRewrittenTrust(t *testing.T) {
	s, _, call := start(t)
	for i := range 3 {
		check(t, call("CreateRole", `{"RoleName": "r%d", "AssumeRolePolicyDocument": %q}`, i, trust), "")
		check(t, call("PutRolePolicy", `{"RoleName": "r%d", "PolicyName": "own", "PolicyDocument": %q}`, i, grants), "")
	}
	check(t, call("CreatePolicy", `{"PolicyName": "read", "PolicyDocument": %q}`, grants), "")
	var roles []types.RoleDetail
	pages, policies := 0, 0
	for pager := iam.NewGetAccountAuthorizationDetailsPaginator(iam.NewFromConfig(s.Config),
		&iam.GetAccountAuthorizationDetailsInput{MaxItems: aws.Int32(2)}); pager.HasMorePages(); pages++ {
		page, err := pager.NextPage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		roles, policies = append(roles, page.RoleDetailList...), policies+len(page.Policies)
	}
	if pages != 2 || len(roles) != 3 || policies != 1 || len(roles[2].RolePolicyList) != 1 {
		t.Fatalf("%d pages held %d roles and %d policies", pages, len(roles), policies)
	}
	want := url.QueryEscape(
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"AWS":"arn:aws:iam::111111111111:root"},"Action":"sts:AssumeRole"}]}`)
	if got := *roles[0].AssumeRolePolicyDocument; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
