package iam

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"berth/internal/sandbox/cloud"
)

func rolePolicyOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(putRolePolicy, "RoleName", "PolicyName", "PolicyDocument"),
		cloud.Read(cloud.On(namedRole, getRolePolicy), "RoleName", "PolicyName"),
		cloud.Read(cloud.On(namedRole, listRolePolicies), "RoleName"),
		cloud.Write(cloud.On(namedEditableRole, deleteRolePolicy), "RoleName", "PolicyName"),
		cloud.Write(attachRolePolicy, "RoleName", "PolicyArn"),
		cloud.Read(cloud.On(namedRole, listAttachedRolePolicies), "RoleName"),
		cloud.Write(cloud.On(namedEditableRole, detachRolePolicy), "RoleName", "PolicyArn"),
	}
}

const (
	maxInlineSize = 10240
	maxAttached   = 20 // The quota once raised, which AWS grants on request.
)

// sizeWith is the size of all inline policies once one is put.
func sizeWith(inline map[string]grant, name, document string) int {
	total := sizeOf(document)
	for otherName, other := range inline {
		if otherName != key(name) {
			total += sizeOf(other.Document)
		}
	}
	return total
}

func namesOf(policies map[string]grant) []string {
	return cloud.Map(cloud.Sorted(policies), func(policy grant) string { return policy.Name })
}

func putRolePolicy(c *cloud.Call, in *iam.PutRolePolicyInput) (*iam.PutRolePolicyOutput, error) {
	r, err := editableRole(c, in.RoleName)
	if err := cmp.Or(checkName(c, "policyName", in.PolicyName, 128), checkPermissions(*in.PolicyDocument), err); err != nil {
		return nil, err
	}
	if sizeWith(r.Inline, *in.PolicyName, *in.PolicyDocument) > maxInlineSize {
		return nil, overLimit("Maximum policy size of %d bytes exceeded for role %s", maxInlineSize, r.Name)
	}
	r.Inline[key(*in.PolicyName)] = grant{Name: *in.PolicyName, Document: *in.PolicyDocument, Seen: c.After(cloud.Propagation)}
	return nil, nil
}

func (r *role) inline(name string) (grant, error) {
	inline, ok := r.Inline[key(name)]
	if !ok {
		return inline, missing("The role policy with name %s cannot be found.", name)
	}
	return inline, nil
}

func getRolePolicy(_ *cloud.Call, r *role, in *iam.GetRolePolicyInput) (*iam.GetRolePolicyOutput, error) {
	inline, err := r.inline(*in.PolicyName)
	return &iam.GetRolePolicyOutput{RoleName: &r.Name, PolicyName: &inline.Name, PolicyDocument: encoded(inline.Document)}, err
}

func listRolePolicies(c *cloud.Call, r *role, in *iam.ListRolePoliciesInput) (*iam.ListRolePoliciesOutput, error) {
	names, next, err := page(c, namesOf(r.Inline), itself, in.Marker, in.MaxItems)
	return &iam.ListRolePoliciesOutput{PolicyNames: names, Marker: next, IsTruncated: next != nil}, err
}

func deleteRolePolicy(_ *cloud.Call, r *role, in *iam.DeleteRolePolicyInput) (*iam.DeleteRolePolicyOutput, error) {
	_, err := r.inline(*in.PolicyName)
	delete(r.Inline, key(*in.PolicyName))
	return nil, err
}

func attachRolePolicy(c *cloud.Call, in *iam.AttachRolePolicyInput) (*iam.AttachRolePolicyOutput, error) {
	r, err := editableRole(c, in.RoleName)
	p, policyErr := findPolicy(c, in.PolicyArn)
	if err := cmp.Or(err, policyErr); err != nil {
		return nil, err
	}
	switch _, attached := r.Attached[p.ARN]; {
	case attached:
	case p.byAWS() && p.Path == linkedPath:
		return nil, &types.PolicyNotAttachableException{Message: cloud.Message("Cannot attach a Service Role Policy to a Customer Role.")}
	case len(r.Attached) >= maxAttached:
		return nil, overLimit("Cannot exceed quota for PoliciesPerRole: %d", maxAttached)
	default:
		r.Attached[p.ARN] = grant{Name: p.ARN, Seen: c.After(cloud.Propagation)}
	}
	return nil, nil
}

// attachments describes the policies whose path has the prefix.
func attachments(arns []string, pathPrefix *string) []types.AttachedPolicy {
	list := []types.AttachedPolicy{}
	for _, arn := range arns {
		if strings.Contains(arn, ":policy"+pathOf(pathPrefix)) {
			list = append(list, types.AttachedPolicy{PolicyArn: &arn, PolicyName: new(cloud.LastSegment(arn))})
		}
	}
	return list
}

func attachedARN(p types.AttachedPolicy) string { return *p.PolicyArn }

func listAttachedRolePolicies(c *cloud.Call, r *role, in *iam.ListAttachedRolePoliciesInput) (*iam.ListAttachedRolePoliciesOutput, error) {
	list, next, err := page(c, attachments(namesOf(r.Attached), in.PathPrefix), attachedARN, in.Marker, in.MaxItems)
	return &iam.ListAttachedRolePoliciesOutput{AttachedPolicies: list, Marker: next, IsTruncated: next != nil}, err
}

func detachRolePolicy(_ *cloud.Call, r *role, in *iam.DetachRolePolicyInput) (*iam.DetachRolePolicyOutput, error) {
	if _, attached := r.Attached[*in.PolicyArn]; !attached {
		return nil, missing("Policy %s was not found.", *in.PolicyArn)
	}
	delete(r.Attached, *in.PolicyArn)
	return nil, nil
}
