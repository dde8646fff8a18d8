package iam

import (
	"crypto/sha256"
	"encoding/base32"
	"maps"
	"slices"
	"strings"
	"time"

	"berth/internal/sandbox/cloud"
)

// listedPolicies are the AWS-managed policies that can be found by name. Any other is found by its ARN.
var listedPolicies = []string{
	"/AdministratorAccess", "/ReadOnlyAccess", "/PowerUserAccess", "/AmazonECS_FullAccess",
	"/AmazonEC2ContainerRegistryReadOnly", "/AmazonEC2ContainerRegistryPowerUser", "/AmazonSSMManagedInstanceCore",
	"/AmazonSSMReadOnlyAccess", "/AmazonS3ReadOnlyAccess", "/AmazonS3FullAccess", "/AWSXRayDaemonWriteAccess",
	"/CloudWatchAgentServerPolicy", "/CloudWatchLogsFullAccess", "/AWSCodeDeployRoleForECS",
	"/service-role/AmazonECSTaskExecutionRolePolicy", "/service-role/AmazonEC2ContainerServiceRole",
	"/service-role/AmazonEC2ContainerServiceforEC2Role", "/service-role/AmazonEC2ContainerServiceAutoscaleRole",
	"/service-role/AmazonEC2ContainerServiceEventsRole", "/service-role/AmazonECSInfrastructureRolePolicyForVolumes",
	"/service-role/AWSLambdaBasicExecutionRole", "/service-role/AWSLambdaVPCAccessExecutionRole",
}

// allowEverything is the document of every AWS-managed policy. The sandbox does not know the real ones,
// and must not refuse a role for lacking what they may well grant.
const allowEverything = `{"Version":"2012-10-17","Statement":[{"Sid":"SandboxStandIn","Effect":"Allow","Action":"*","Resource":"*"}]}`

func awsPolicyPrefix(c *cloud.Call) string { return "arn:" + c.Partition + ":iam::aws:policy" }

func (p *policy) byAWS() bool { return strings.Contains(p.ARN, ":iam::aws:policy/") }

// awsPolicy takes any well-formed ARN of an AWS-managed policy to exist.
func awsPolicy(c *cloud.Call, arn string) *policy {
	rest, ok := strings.CutPrefix(arn, awsPolicyPrefix(c)+"/")
	name := cloud.LastSegment(rest)
	if !ok || checkName(c, "policyName", &name, 128) != nil {
		return nil
	}
	sum, created := sha256.Sum256([]byte(arn)), time.Date(2015, time.February, 6, 0, 0, 0, 0, time.UTC)
	return &policy{
		Name: name, Path: "/" + strings.TrimSuffix(rest, name), ARN: arn, ID: "ANPA" + base32.StdEncoding.EncodeToString(sum[:])[:17],
		Created: created, Default: "v1", Versions: []version{{ID: "v1", Document: allowEverything, Created: created}},
	}
}

// allPolicies lists the account's own policies, then AWS's that are listed or attached.
func allPolicies(c *cloud.Call) []*policy {
	var arns []string
	for _, listed := range listedPolicies {
		arns = append(arns, awsPolicyPrefix(c)+listed)
	}
	for _, r := range store.In(c).Roles {
		arns = slices.AppendSeq(arns, maps.Keys(r.Attached))
	}
	for _, u := range *users.In(c) {
		arns = append(arns, u.Attached...)
	}
	slices.Sort(arns)
	policies := cloud.Sorted(store.In(c).Policies)
	for _, arn := range slices.Compact(arns) {
		if p := awsPolicy(c, arn); p != nil {
			policies = append(policies, p)
		}
	}
	return policies
}
