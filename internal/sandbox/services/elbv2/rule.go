package elbv2

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/sandbox/cloud"
)

func ruleOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(createRule, "ListenerArn", "Priority", "Actions", "Conditions"), cloud.Read(describeRules),
		cloud.Write(modifyRule, "RuleArn"), cloud.Write(setRulePriorities, "RulePriorities"), cloud.Write(deleteRule, "RuleArn"),
	}
}

type rule struct {
	ARN, ListenerARN string
	Priority         int32
	Actions          []types.Action
	Conditions       []types.RuleCondition
	Transforms       []types.RuleTransform
}

const maxPriority = 50000

func newRuleARN(c *cloud.Call, listenerARN string) string {
	return strings.Replace(listenerARN, ":"+listenerKind+"/", ":"+ruleKind+"/", 1) + "/" + c.Hex(16)
}

func (r *region) rulesOf(listenerARN string) []*rule {
	rules := where(r.Rules, func(one *rule) bool { return one.ListenerARN == listenerARN })
	slices.SortFunc(rules, func(a, b *rule) int { return cmp.Compare(a.Priority, b.Priority) })
	return rules
}

func (r *region) removeRule(arn string) {
	delete(r.Rules, arn)
	delete(r.Tags, arn)
}

func (one *rule) view() types.Rule {
	return types.Rule{
		RuleArn: &one.ARN, Priority: new(strconv.Itoa(int(one.Priority))), IsDefault: new(false),
		Actions: withoutSecrets(one.Actions), Conditions: one.Conditions, Transforms: one.Transforms,
	}
}

func (l *listener) defaultRule() types.Rule {
	return types.Rule{
		RuleArn: &l.DefaultRuleARN, Priority: new("default"), IsDefault: new(true), Actions: l.view().DefaultActions, Conditions: []types.RuleCondition{},
	}
}

func (r *region) withDefaultRule(arn string) []*listener {
	return where(r.Listeners, func(l *listener) bool { return l.DefaultRuleARN == arn })
}

// changeableRule finds a rule that is not a listener's default one.
func (r *region) changeableRule(c *cloud.Call, arn string) (*rule, error) {
	if len(r.withDefaultRule(arn)) > 0 {
		return nil, notPermitted("Default rule '%s' cannot be modified or deleted", arn)
	}
	return get(c, r.Rules, ruleKind, arn)
}

func priorityInUse(priority int32) error {
	return &types.PriorityInUseException{Message: cloud.Message("Priority '%d' is currently in use", priority)}
}

func (r *region) completeRule(c *cloud.Call, one *rule, before []types.Action) (err error) {
	if one.Conditions, err = completeConditions(c, one.Conditions); err != nil {
		return err
	}
	one.Actions, err = r.completeActions(c, &r.Listeners[one.ListenerARN].Listener, one.Actions, before)
	return cmp.Or(err, checkTransforms(c, one.Transforms))
}

func createRule(c *cloud.Call, in *elbv2.CreateRuleInput) (*elbv2.CreateRuleOutput, error) {
	r := store.In(c)
	l, listenerErr := get(c, r.Listeners, listenerKind, *in.ListenerArn)
	tags, err := newTags(c, in.Tags)
	if err := cmp.Or(listenerErr, err, c.Range("priority", in.Priority, 1, maxPriority)); err != nil {
		return nil, err
	} else if !isHTTP(l.Listener.Protocol) {
		return nil, misconfigured("Rules are not supported on %s listeners", l.Listener.Protocol)
	}
	one := &rule{newRuleARN(c, *in.ListenerArn), *in.ListenerArn, *in.Priority, in.Actions, in.Conditions, in.Transforms}
	if err := r.completeRule(c, one, nil); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.rulesOf(one.ListenerARN), func(other *rule) bool { return other.Priority == one.Priority }) {
		return nil, priorityInUse(one.Priority)
	}
	r.Rules[one.ARN], r.Tags[one.ARN] = one, tags
	return &elbv2.CreateRuleOutput{Rules: []types.Rule{one.view()}}, nil
}

func describeRules(c *cloud.Call, in *elbv2.DescribeRulesInput) (*elbv2.DescribeRulesOutput, error) {
	r := store.In(c)
	if (in.ListenerArn == nil) == (len(in.RuleArns) == 0) {
		return nil, c.Invalid("You must specify either listener rule ARNs or a listener ARN")
	}
	var defaults []*listener
	arns := slices.DeleteFunc(in.RuleArns, func(arn string) bool {
		owners := r.withDefaultRule(arn)
		defaults = append(defaults, owners...)
		return len(owners) > 0
	})
	found, err := getAll(c, r.Rules, ruleKind, arns)
	if in.ListenerArn != nil {
		defaults, err = getAll(c, r.Listeners, listenerKind, []string{*in.ListenerArn})
		found = r.rulesOf(*in.ListenerArn)
	}
	if err != nil {
		return nil, err
	}
	rules := append(cloud.Map(found, (*rule).view), cloud.Map(defaults, (*listener).defaultRule)...)
	rules, next, err := page(c, rules, func(one types.Rule) string { return *one.RuleArn }, in.Marker, in.PageSize)
	return &elbv2.DescribeRulesOutput{Rules: rules, NextMarker: next}, err
}

func modifyRule(c *cloud.Call, in *elbv2.ModifyRuleInput) (*elbv2.ModifyRuleOutput, error) {
	r := store.In(c)
	old, err := r.changeableRule(c, *in.RuleArn)
	if err != nil {
		return nil, err
	}
	one := *old
	one.Actions, one.Conditions, one.Transforms = orList(in.Actions, one.Actions), orList(in.Conditions, one.Conditions), orList(in.Transforms, one.Transforms)
	if aws.ToBool(in.ResetTransforms) {
		one.Transforms = nil
		if len(in.Transforms) > 0 {
			return nil, c.Invalid("You cannot specify both Transforms and ResetTransforms")
		}
	}
	if err := r.completeRule(c, &one, old.Actions); err != nil {
		return nil, err
	}
	*old = one
	return &elbv2.ModifyRuleOutput{Rules: []types.Rule{old.view()}}, nil
}

// setRulePriorities judges the priorities as they are after all its changes, so that rules can swap.
func setRulePriorities(c *cloud.Call, in *elbv2.SetRulePrioritiesInput) (*elbv2.SetRulePrioritiesOutput, error) {
	r, wanted := store.In(c), map[*rule]int32{}
	var rules []*rule
	for _, pair := range in.RulePriorities {
		one, err := r.changeableRule(c, aws.ToString(pair.RuleArn))
		if err := cmp.Or(err, c.Require(pair, "Priority"), c.Range("rulePriorities.member.priority", pair.Priority, 1, maxPriority)); err != nil {
			return nil, err
		}
		wanted[one], rules = *pair.Priority, append(rules, one)
	}
	for _, one := range rules {
		for _, other := range r.rulesOf(one.ListenerARN) {
			if other != one && cmp.Or(wanted[other], other.Priority) == wanted[one] {
				return nil, priorityInUse(wanted[one])
			}
		}
	}
	out := &elbv2.SetRulePrioritiesOutput{}
	for _, one := range rules {
		one.Priority = wanted[one]
		out.Rules = append(out.Rules, one.view())
	}
	return out, nil
}

func deleteRule(c *cloud.Call, in *elbv2.DeleteRuleInput) (*elbv2.DeleteRuleOutput, error) {
	r := store.In(c)
	if _, err := r.changeableRule(c, *in.RuleArn); err != nil {
		return nil, err
	}
	r.removeRule(*in.RuleArn)
	return nil, nil
}
