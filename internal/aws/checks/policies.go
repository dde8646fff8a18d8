package checks

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

func policyGrammar(c *check) {
	trust := c.get("assume_role_policy")
	for _, text := range append(c.written("inline_policy").All("policy"), c.get("policy"), trust) {
		if !present(text) || !c.changes(pathName(text)) {
			continue
		}
		if reason, remedy := faultOfPolicy(text.Text(), pathName(text) == "assume_role_policy"); reason != "" {
			c.report(reason, remedy, at(text))
		}
	}
}

var (
	statementID  = regexp.MustCompile(`^[0-9A-Za-z]*$`)
	awsPrincipal = regexp.MustCompile(`^(\*|\d{12}|arn:.+|A[0-9A-Z]{15,})$`)
)

// faultOfPolicy gives the first way in which a document breaks IAM's grammar. It repeats none of the text, which may be secret.
func faultOfPolicy(text string, trust bool) (reason, remedy string) {
	var p policy
	if err := decodeStrictly(text, &p); err != nil {
		return "It has an element that IAM does not know, or one whose value has the wrong type.",
			"Keep to Version, Id and Statement, and in a statement to Sid, Effect, Principal, Action, Resource, their Not forms and Condition."
	}
	if !slices.Contains([]string{"", "2008-10-17", "2012-10-17"}, p.Version) {
		return "Version names the policy language, and is not the date of the policy.", `Set it to "2012-10-17".`
	}
	if len(p.Statement) == 0 {
		return "It has no statement.", "Add one, or do without the policy."
	}
	seen := map[string]bool{}
	for _, s := range p.Statement {
		if !statementID.MatchString(s.Sid) || seen[s.Sid] {
			return "A Sid holds only letters and digits, and is used once.", "Change it to fit, or remove it."
		}
		seen[s.Sid] = s.Sid != ""
		if reason, remedy := s.fault(trust); reason != "" {
			return reason, remedy
		}
	}
	return "", ""
}

func decodeStrictly(text string, target any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(target)
}

func (s statement) fault(trust bool) (reason, remedy string) {
	actions, resources := slices.Concat(s.Action, s.NotAction), slices.Concat(s.Resource, s.NotResource)
	unprefixed := func(action string) bool { return action != "*" && !strings.Contains(action, ":") }
	notARN := func(resource string) bool { return resource != "*" && !hasPrefix(resource, "arn:", "${") }
	switch {
	case s.Effect != "Allow" && s.Effect != "Deny":
		return "A statement's Effect is neither Allow nor Deny.", "Set it to one of them."
	case len(actions) == 0 || slices.ContainsFunc(actions, unprefixed):
		return "A statement has no action, or one without its service.", "Write each as in s3:GetObject."
	case trust:
		return s.faultOfPrincipal()
	case s.Principal != nil:
		return "", "" // policy-elements reports this.
	case len(resources) == 0 || slices.ContainsFunc(resources, notARN):
		return "A statement has no resource, or one that is no ARN.", `Give it ARNs, or "*".`
	}
	return "", ""
}

func (s statement) faultOfPrincipal() (reason, remedy string) {
	var byKind map[string]oneOrMany[string]
	if err := json.Unmarshal(s.Principal, &byKind); err != nil || len(byKind) == 0 {
		return "A statement of a trust policy does not say whom it trusts.", "Give it a Principal with a Service, AWS or Federated entry."
	}
	if slices.ContainsFunc(byKind["AWS"], func(principal string) bool { return !awsPrincipal.MatchString(principal) }) {
		return "An AWS principal is neither an ARN nor an account's id.", "Use one of those. A service belongs under Service."
	}
	return "", ""
}
