package iam

import (
	"path"
	"slices"
	"strings"

	"berth/internal/sandbox/cloud"
)

// This file is what other models use. They see each change only after a lag. Conditions and resources
// are not evaluated, and where that leaves a doubt the action is allowed.

// roleAt finds a role by its name, /path/name or ARN. A role with a path needs one of the last two.
func roleAt(c *cloud.Call, reference string) *role {
	r := store.In(c).Roles[key(cloud.LastSegment(reference))]
	if r == nil || !slices.Contains([]string{key(r.ARN), key(r.Path + r.Name), key(r.Path[1:] + r.Name)}, key(reference)) {
		return nil
	}
	return r
}

// RoleARN gives the ARN of the role with a name, /path/name or ARN, even one that is not Assumable yet.
func RoleARN(c *cloud.Call, role string) (arn string, ok bool) {
	if r := roleAt(c, role); r != nil {
		return r.ARN, true
	}
	return "", false
}

func (r *role) trustSeen(c *cloud.Call) string {
	if c.Reached(r.Trust.Seen) {
		return r.Trust.Document
	}
	return r.EarlierTrust
}

// Assumable reports whether a service, such as "ecs-tasks.amazonaws.com", can assume the role now.
func Assumable(c *cloud.Call, role, service string) bool {
	r := roleAt(c, role)
	return r != nil && permits([]string{r.trustSeen(c)}, "sts:AssumeRole", func(s statement) bool {
		return slices.Contains(s.Principal["Service"], service) || slices.Contains(s.Principal["AWS"], "*")
	})
}

// Allows reports whether the policies that have reached other services let the role do an action.
func Allows(c *cloud.Call, role, action string) bool {
	r := roleAt(c, role)
	if r == nil {
		return false
	}
	var documents []string
	for _, inline := range r.Inline {
		if c.Reached(inline.Seen) {
			documents = append(documents, inline.Document)
		}
	}
	for arn, attached := range r.Attached {
		if p, err := findPolicy(c, &arn); err == nil && c.Reached(attached.Seen) {
			current, _ := p.version(p.Default) // The default version cannot be deleted.
			documents = append(documents, current.Document)
		}
	}
	return permits(documents, action, func(statement) bool { return true })
}

func permits(documents []string, action string, applies func(statement) bool) (allowed bool) {
	matches := func(pattern string) bool {
		matched, _ := path.Match(key(pattern), key(action)) // A pattern that is none matches nothing.
		return matched
	}
	for _, text := range documents {
		d, _ := parse(text) // What is stored is valid, and a role that is not seen yet has no statements.
		for _, s := range d.Statement {
			covers := slices.ContainsFunc(s.Action, matches) || s.NotAction != nil && !slices.ContainsFunc(s.NotAction, matches)
			switch {
			case !covers || !applies(s):
			case s.Effect == "Allow":
				allowed = true
			case s.Condition == nil && (s.Principal != nil || slices.Contains(s.Resource, "*")):
				return false
			}
		}
	}
	return allowed
}

// ProfileARN gives the ARN of the instance profile with a name or ARN, once other services see it.
func ProfileARN(c *cloud.Call, profile string) (arn string, ok bool) {
	p := store.In(c).Profiles[key(cloud.LastSegment(profile))]
	if p == nil || !c.Reached(p.Seen) || strings.Contains(profile, "/") && p.ARN != profile {
		return "", false
	}
	return p.ARN, true
}
