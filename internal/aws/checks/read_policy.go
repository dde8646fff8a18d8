package checks

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"berth/internal/aws/attr"
	"berth/internal/aws/link"
	"berth/internal/provider/relate"
)

// policy is as much of an IAM document as rules need. Resources, conditions and denials are not weighed,
// so what it seems to allow may not be allowed, but what it does not allow is not.
type policy struct {
	Version, ID string
	Statement   oneOrMany[statement]
}

type statement struct {
	Sid, Effect                              string
	Action, NotAction, Resource, NotResource oneOrMany[string]
	Principal, NotPrincipal, Condition       json.RawMessage
}

// oneOrMany is a list that a document may also write as its only element.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	if text[0] == '[' {
		return decodeStrictly(string(text), (*[]T)(list))
	}
	*list = make([]T, 1)
	return decodeStrictly(string(text), &(*list)[0])
}

func readPolicy(text attr.Value) (p policy, ok bool) {
	if text.Text() == "" || json.Unmarshal([]byte(text.Text()), &p) != nil {
		return policy{}, false
	}
	return p, true
}

func sizeOf(text attr.Value) (characters int) {
	for _, character := range text.Text() {
		if !unicode.IsSpace(character) {
			characters++
		}
	}
	return characters
}

func (s statement) allows(action string) bool {
	matches := func(pattern string) bool {
		matched, err := path.Match(strings.ToLower(pattern), strings.ToLower(action))
		return matched && err == nil
	}
	return s.Effect == "Allow" && (slices.ContainsFunc(s.Action, matches) || s.NotAction != nil && !slices.ContainsFunc(s.NotAction, matches))
}

func (p policy) allows(action string) bool {
	return slices.ContainsFunc(p.Statement, func(s statement) bool { return s.allows(action) })
}

func (p policy) trusts(service string) bool {
	return slices.ContainsFunc(p.Statement, func(s statement) bool {
		principal := string(s.Principal)
		return s.allows("sts:AssumeRole") && (strings.Contains(principal, `"`+service) || strings.Contains(principal, `"*"`))
	})
}

// executionPolicy is what AWS's managed policy for execution roles allows.
var executionPolicy = policy{Statement: []statement{{Effect: "Allow", Action: []string{
	"ecr:GetAuthorizationToken", "ecr:BatchCheckLayerAvailability", "ecr:GetDownloadUrlForLayer",
	"ecr:BatchGetImage", "logs:CreateLogStream", "logs:PutLogEvents",
}}}}

// executionRoleLacks lists the actions that no policy of a task's execution role allows. It lists none
// unless the role is in the configuration and all of its policies can be read.
func (c *check) executionRoleLacks(actions []string) (role *relate.Object, lacking []string) {
	if len(actions) == 0 || c.world.Partial {
		return nil, nil
	}
	if role = c.only(c.Object, link.TaskExecutionRole); role == nil {
		return nil, nil
	}
	policies, complete := c.policiesOf(role)
	if !complete {
		return nil, nil
	}
	return role, slices.DeleteFunc(actions, func(action string) bool {
		return slices.ContainsFunc(policies, func(p policy) bool { return p.allows(action) })
	})
}

func (c *check) policiesOf(role *relate.Object) (policies []policy, complete bool) {
	// A role that exists reports all of its policies, whoever gave it them.
	texts, arns := attr.Of(role).All("inline_policy", "policy"), attr.Of(role).All("managed_policy_arns")
	if made(role) {
		texts, arns = written(role, "inline_policy").All("policy"), written(role, "managed_policy_arns").Each()
	}
	for _, grant := range append(c.world.Users(role, link.GrantRole), c.world.Users(role, link.BulkGrantRole)...) {
		if grant.Type == "aws_iam_role_policy" {
			texts = append(texts, attr.Of(grant).Get("policy"))
		} else if managed := c.only(grant, link.AttachmentPolicy); managed != nil {
			texts = append(texts, attr.Of(managed).Get("policy"))
		} else {
			arns = append(arns, attr.Of(grant).Get("policy_arn"))
		}
	}
	for _, arn := range arns {
		if !strings.HasSuffix(arn.Text(), ":aws:policy/service-role/AmazonECSTaskExecutionRolePolicy") {
			return nil, false
		}
		policies = append(policies, executionPolicy)
	}
	for _, text := range slices.DeleteFunc(texts, absent) {
		p, ok := readPolicy(text)
		if !ok {
			return nil, false
		}
		policies = append(policies, p)
	}
	return policies, true
}
