package ecs

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"berth/internal/aws/same"
)

// TaskRef names a task definition: by family, which means its newest ACTIVE revision,
// by family:revision, or by an ARN with or without the revision.
type TaskRef string

var taskRefSyntax = regexp.MustCompile(`^(arn:[^/]+:task-definition/)?[\w-]+(:\d+)?$`)

// Check implements model.Checker.
func (TaskRef) Check(text string) error {
	if !taskRefSyntax.MatchString(text) {
		return errors.New("it must be a family, family:revision or the ARN of a task definition")
	}
	return nil
}

// Same implements model.Comparer. What a bare family means changes with time, so here it equals only itself.
func (TaskRef) Same(a, b string) bool {
	x, y := TaskRef(a), TaskRef(b)
	return x.Short() == y.Short() && (!same.IsARN(a) || !same.IsARN(b) || a == b)
}

// Short is the reference without the front of an ARN.
func (r TaskRef) Short() TaskRef { return r[strings.LastIndex(string(r), "/")+1:] }

// Family is the family's name.
func (r TaskRef) Family() string {
	family, _, _ := strings.Cut(string(r.Short()), ":")
	return family
}

// Revision is 0 for a bare family.
func (r TaskRef) Revision() int {
	_, digits, _ := strings.Cut(string(r.Short()), ":")
	revision, _ := strconv.Atoi(digits) // No number is no revision.
	return revision
}

// Bare reports whether the reference names a family and no revision.
func (r TaskRef) Bare() bool { return r != "" && r.Revision() == 0 }

// ServiceRole is the role with which a service works its load balancer: a name, /path/name or ARN.
type ServiceRole string

// Same implements model.Comparer.
func (ServiceRole) Same(a, b string) bool {
	return ServiceRole(a).Linked() && ServiceRole(b).Linked() || same.Name("").Same(strings.ToLower(a), strings.ToLower(b))
}

// Linked reports whether this is ECS's service-linked role, which is what naming no role means.
// Old versions of the official provider stored only the first word of its path.
func (r ServiceRole) Linked() bool {
	return r == "" || r == "aws-service-role" || same.Name(r).Short() == "AWSServiceRoleForECS"
}

// roleByName spells a role's ARN as the official provider stores it: the name, with its path if it has one.
func roleByName(arn string) ServiceRole {
	_, role, isARN := strings.Cut(arn, ":role/")
	switch {
	case !isARN:
		return ServiceRole(arn)
	case strings.Contains(role, "/"):
		return ServiceRole("/" + role)
	}
	return ServiceRole(role)
}

// Size is a task's cpu or memory: a number of units or MiB, or of whole ones as in "1 vCPU" and "2 GB".
type Size string

var sizeSyntax = regexp.MustCompile(`^(?i)\s*(\d*\.?\d+)\s*(vcpu|gb)?\s*$`)

// Units gives CPU units or MiB.
func (s Size) Units() (units int, ok bool) {
	match := sizeSyntax.FindStringSubmatch(string(s))
	if match == nil {
		return 0, false
	}
	number, err := strconv.ParseFloat(match[1], 64)
	if match[2] != "" {
		number *= 1024
	}
	return int(number), err == nil && number == float64(int32(number))
}

// Check implements model.Checker.
func (Size) Check(text string) error {
	if _, ok := Size(text).Units(); !ok {
		return errors.New(`it must be a whole number such as 1024, or a size such as "1 vCPU" or "2 GB"`)
	}
	return nil
}

// Same implements model.Comparer.
func (Size) Same(a, b string) bool {
	x, okA := Size(a).Units()
	y, okB := Size(b).Units()
	return okA && okB && x == y
}
