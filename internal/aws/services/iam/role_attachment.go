package iam

import (
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"berth/internal/aws/kind"
	"berth/internal/aws/native"
	"berth/internal/aws/spell"
)

type roleAttachment struct {
	native.Global
	Role      reference `tf:"role,required,replace"`
	PolicyARN policyARN `tf:"policy_arn,required,replace"`
}

// id is empty until both of its parts are known.
func (a *roleAttachment) id() string {
	if a.Role == "" || a.PolicyARN == "" {
		return ""
	}
	return string(a.Role) + "/" + string(a.PolicyARN)
}

var RoleAttachmentResource = native.Resource[roleAttachment]{
	Name:     "aws_iam_role_policy_attachment",
	Recovery: native.ByName,
	Identity: native.Unique("attachment").Spelled("role", spell.IAMName).With("policy_arn"),
	Refs: kind.Refs{
		{To: kind.Role, Path: "role", CreatedAfter: true, DeletedWith: true},
		{To: kind.Policy, Path: "policy_arn", CreatedAfter: true, DeletedWith: true},
	},
	Traits: native.Traits{Shareable: true, Overwrites: true},
	Find:   func(_ *native.Call, a *roleAttachment) (string, error) { return a.id(), nil },

	Create: func(c *native.Call, a *roleAttachment) error {
		a.ID = a.id()
		c.Filled()
		return attach(c, string(a.Role), a.PolicyARN)
	},

	// Older versions of the official provider generated the id, so it is not read.
	Read: func(c *native.Call, a *roleAttachment) error {
		if whole, err := inBulk(c, string(a.Role)); err != nil || whole != nil && slices.Contains(whole.attached, a.PolicyARN) {
			return err
		}
		attached, err := attachedTo(c, string(a.Role))
		if err == nil && !slices.Contains(attached, a.PolicyARN) {
			return native.ErrGone
		}
		return err
	},

	Delete: func(c *native.Call, a *roleAttachment) error { return detach(c, string(a.Role), a.PolicyARN) },

	Import: func(_ *native.Call, a *roleAttachment) error {
		roleName, arn, _ := strings.Cut(a.ID, "/")
		if a.Role, a.PolicyARN = reference(roleName), policyARN(arn); a.Role.Check(roleName) != nil || a.PolicyARN.Check(arn) != nil {
			return errors.New("the id must be ROLE/POLICY_ARN")
		}
		return nil
	},
}

func attach(c *native.Call, roleName string, arn policyARN) error {
	err := write(c, Client(c).AttachRolePolicy,
		&iam.AttachRolePolicyInput{RoleName: &roleName, PolicyArn: new(string(arn))}, Role(roleName), managedPolicy(string(arn)))
	if err == nil {
		c.Touch(Role(roleName))
	}
	return err
}

func detach(c *native.Call, roleName string, arn policyARN) error {
	return undo(c, Client(c).DetachRolePolicy, &iam.DetachRolePolicyInput{RoleName: &roleName, PolicyArn: new(string(arn))})
}

// attachments lets a role and its attachments, which are read concurrently, share one listing.
var attachments = &native.Batch[[]policyARN]{Max: 2, Fetch: func(c *native.Call, roleName string, _ []string) (map[string][]policyARN, error) {
	var arns []policyARN
	all, err := native.List[types.AttachedPolicy](c, Client(c).ListAttachedRolePolicies, &iam.ListAttachedRolePoliciesInput{RoleName: &roleName})
	for _, attached := range all {
		arns = append(arns, policyARN(aws.ToString(attached.PolicyArn)))
	}
	return map[string][]policyARN{roleName: arns}, native.GoneIf(err, notFound)
}}

func attachedTo(c *native.Call, roleName string) ([]policyARN, error) {
	return attachments.Get(c, roleName, roleName)
}
