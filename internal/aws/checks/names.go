package checks

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"berth/internal/aws/facts/link"
)

var nameRules = []Rule{
	{"balancer-name", Refusal, slices.Concat(link.Balancers, link.TargetGroups, []string{"aws_elb"}),
		"A load balancer's or target group's name is at most 32 letters, digits and inner hyphens. An `aws_lb`'s does not start with `internal-`.",
		"Elastic Load Balancing does not take this name", balancerName},
	{"name-limits", Refusal, slices.Sorted(maps.Keys(nameLimits)),
		"A name has at most 64 characters for a role; 100 for a statement id; 128 for a policy or instance profile; 255 in ECS and for a security group; and 512 for a log group. " +
			"A prefix leaves 26 for the generated part. Names in ECS hold letters, digits, `_` and `-`. A log group's does not start with `aws/`, nor a security group's with `sg-`.",
		"AWS does not take this name", nameLimit},
}

var balancerNameSyntax = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]{0,30}[a-zA-Z0-9])?$`)

func balancerName(c *check) {
	switch name := c.written("name"); {
	case !present(name):
	case !balancerNameSyntax.MatchString(name.Text()):
		c.report(fmt.Sprintf("A name is at most 32 letters, digits and hyphens, with no hyphen at either end, and this one is %s.", show(c.Object, name)), "Change it to fit.", at(name))
	case slices.Contains(link.Balancers, c.Type) && strings.HasPrefix(name.Text(), "internal-"):
		c.report(`AWS keeps the prefix "internal-" for the DNS names of internal load balancers.`, "Start the name with something else.", at(name))
	}
}

// alphabet is the characters that a kind of name may hold.
type alphabet struct {
	foreign *regexp.Regexp
	words   string
}

// limit is what AWS asks of one kind of name.
type limit struct {
	argument string
	longest  int
	reserved string // A prefix.
	alphabet
}

var (
	ecsAlphabet = alphabet{regexp.MustCompile(`[^\w-]`), "letters, digits, underscores and hyphens"}
	ecsName     = limit{"name", 255, "", ecsAlphabet}

	nameLimits = map[string]limit{
		"aws_iam_role":              {argument: "name", longest: 64},
		"aws_iam_policy":            {argument: "name", longest: 128},
		"aws_iam_role_policy":       {argument: "name", longest: 128},
		"aws_iam_instance_profile":  {argument: "name", longest: 128},
		"aws_lambda_permission":     {"statement_id", 100, "", alphabet{regexp.MustCompile(`[^\w.-]`), "letters, digits, underscores, periods and hyphens"}},
		"aws_ecs_cluster":           ecsName,
		"aws_ecs_capacity_provider": ecsName,
		"aws_ecs_service":           ecsName,
		"aws_ecs_task_definition":   {"family", 255, "", ecsAlphabet},
		logGroup:                    {argument: "name", longest: 512, reserved: "aws/"},
		"aws_security_group":        {argument: "name", longest: 255, reserved: "sg-"},
	}
)

// generatedLength is what a generated name adds to its prefix.
const generatedLength = 26

// fault says what is wrong with a name that has some characters yet to be added, if anything is.
func (l limit) fault(name string, added int) string {
	switch {
	case len(name)+added > l.longest:
		return fmt.Sprintf("is longer than the %d characters that fit", l.longest-added)
	case l.reserved != "" && strings.HasPrefix(name, l.reserved):
		return fmt.Sprintf("starts with %q, which AWS keeps for itself", l.reserved)
	case l.foreign != nil && l.foreign.MatchString(name):
		return "holds more than " + l.words
	}
	return ""
}

func nameLimit(c *check) {
	l := nameLimits[c.Type]
	report := func(argument string, added int) {
		name := c.written(argument)
		if fault := l.fault(name.Text(), added); fault != "" {
			c.report(fmt.Sprintf("The %s %s.", argument, fault), "Change it to fit.", at(name))
		}
	}
	if name := c.get(l.argument); l.alphabet == ecsAlphabet && absent(name) {
		c.report(fmt.Sprintf("The %s is empty.", l.argument), "Give it one.", at(name))
	}
	report(l.argument, 0)
	report(l.argument+"_prefix", generatedLength)
	for _, k := range containersOf(c.Object) {
		if fault := ecsName.fault(k.name(), 0); fault != "" {
			c.reportContainer(k, fmt.Sprintf("has a name that %s.", fault), "Change it to fit.")
		}
	}
}
