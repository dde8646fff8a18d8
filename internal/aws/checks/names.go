package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"berth/internal/aws/catalog"
	"berth/internal/aws/link"
	"berth/internal/aws/native"
)

var nameRules = []Rule{
	{"balancer-name", Refusal, slices.Concat(link.LoadBalancers, link.TargetGroups, []string{"aws_elb"}),
		"A load balancer's or target group's name is at most 32 letters, digits and inner hyphens. An `aws_lb`'s does not start with `internal-`.",
		"Elastic Load Balancing does not take this name", balancerName},
	{"name-limits", Refusal, catalog.Where(func(d native.Declaration) bool { return d.Naming.MaxLength > 0 }),
		"A name keeps to the length and the characters in the table of limits. A prefix leaves 26 characters for the generated part.",
		"AWS does not take this name", nameLimit},
}

var balancerNameSyntax = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]{0,30}[a-zA-Z0-9])?$`)

func balancerName(c *check) {
	switch name := c.written("name"); {
	case !present(name):
	case !balancerNameSyntax.MatchString(name.Text()):
		c.report(fmt.Sprintf("A name is at most 32 letters, digits and hyphens, with no hyphen at either end, and this one is %s.", show(c.Object, name)),
			"Change it to fit.", at(name))
	case slices.Contains(link.LoadBalancers, c.Type) && strings.HasPrefix(name.Text(), "internal-"):
		c.report(`AWS keeps the prefix "internal-" for the DNS names of internal load balancers.`, "Start the name with something else.", at(name))
	}
}

// nameFault says what is wrong with a name that has some characters yet to be added, if anything is.
func nameFault(l native.Naming, name string, added int) string {
	switch {
	case len(name)+added > l.MaxLength:
		return fmt.Sprintf("is longer than the %d characters that fit", l.MaxLength-added)
	case l.Reserved != "" && strings.HasPrefix(name, l.Reserved):
		return fmt.Sprintf("starts with %q, which AWS keeps for itself", l.Reserved)
	case l.Alphabet.Foreign != nil && l.Alphabet.Foreign.MatchString(name):
		return "holds more than " + l.Alphabet.Words
	}
	return ""
}

func nameLimit(c *check) {
	l := catalog.Of(c.Type).Naming
	report := func(argument string, added int) {
		name := c.written(argument)
		if fault := nameFault(l, name.Text(), added); fault != "" {
			c.report(fmt.Sprintf("The %s %s.", argument, fault), "Change it to fit.", at(name))
		}
	}
	if name := c.get(l.Field); l.NotEmpty && absent(name) {
		c.report(fmt.Sprintf("The %s is empty.", l.Field), "Give it one.", at(name))
	}
	report(l.Field, 0)
	report(l.Field+"_prefix", native.GeneratedLength)
	for _, k := range containersOf(c.Object) { // A container's name has the same limits as its family's.
		if fault := nameFault(l, k.name(), 0); fault != "" {
			c.reportContainer(k, fmt.Sprintf("has a name that %s.", fault), "Change it to fit.")
		}
	}
}
