package autoscaling

import (
	"cmp"
	"math"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"berth/internal/sandbox/cloud"
)

func policyOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(putScalingPolicy, groupName, "PolicyName"), cloud.Read(describePolicies), cloud.Write(deletePolicy, groupName, "PolicyName"),
	}
}

func putScalingPolicy(c *cloud.Call, in *autoscaling.PutScalingPolicyInput) (*autoscaling.PutScalingPolicyOutput, error) {
	g, err := findGroup(c, in.AutoScalingGroupName)
	p := cloud.Recast[types.ScalingPolicy](in)
	if err := cmp.Or(err, completePolicy(c, p)); err != nil {
		return nil, err
	}
	p.PolicyARN = new(c.ARN("autoscaling", "scalingPolicy:"+c.UUID()+":autoScalingGroupName/"+*g.AutoScalingGroupName+":policyName/"+*p.PolicyName))
	if old := g.Policies[*p.PolicyName]; old != nil {
		p.PolicyARN = old.PolicyARN
	} else if len(g.Policies) >= 50 {
		return nil, &types.LimitExceededFault{Message: cloud.Message("You may not have more than 50 scaling policies per Auto Scaling group.")}
	}
	g.Policies[*p.PolicyName] = p
	return &autoscaling.PutScalingPolicyOutput{PolicyARN: p.PolicyARN}, nil
}

func completePolicy(c *cloud.Call, p *types.ScalingPolicy) error {
	p.PolicyType, p.Enabled = cmp.Or(p.PolicyType, new("SimpleScaling")), cmp.Or(p.Enabled, new(true))
	if err := c.Pattern("adjustmentType", p.AdjustmentType, `ChangeInCapacity|ExactCapacity|PercentChangeInCapacity`); err != nil {
		return err
	}
	if p.MinAdjustmentMagnitude != nil && aws.ToString(p.AdjustmentType) != "PercentChangeInCapacity" {
		return c.Invalid("MinAdjustmentMagnitude is not supported by the specified adjustment type")
	}
	switch *p.PolicyType {
	case "SimpleScaling":
		return c.Require(p, "AdjustmentType", "ScalingAdjustment")
	case "StepScaling":
		p.MetricAggregationType = cmp.Or(p.MetricAggregationType, new("Average"))
		return cmp.Or(c.Require(p, "AdjustmentType"), checkSteps(c, p.StepAdjustments))
	case "TargetTrackingScaling":
		tracking := p.TargetTrackingConfiguration
		if tracking == nil || (tracking.PredefinedMetricSpecification == nil) == (tracking.CustomizedMetricSpecification == nil) {
			return c.Invalid("A TargetTrackingScaling policy needs either a predefined or a customized metric specification.")
		}
		tracking.DisableScaleIn = cmp.Or(tracking.DisableScaleIn, new(false))
		return c.Require(tracking, "TargetValue")
	case "PredictiveScaling":
		return c.Require(p, "PredictiveScalingConfiguration")
	}
	return c.Violation("policyType", "satisfy enum value set: [SimpleScaling, StepScaling, TargetTrackingScaling, PredictiveScaling]")
}

func checkSteps(c *cloud.Call, steps []types.StepAdjustment) error {
	lower := func(s types.StepAdjustment) float64 { return *cmp.Or(s.MetricIntervalLowerBound, new(math.Inf(-1))) }
	upper := func(s types.StepAdjustment) float64 { return *cmp.Or(s.MetricIntervalUpperBound, new(math.Inf(1))) }
	steps = slices.SortedFunc(slices.Values(steps), func(a, b types.StepAdjustment) int { return cmp.Compare(lower(a), lower(b)) })
	for i, step := range steps {
		switch {
		case step.MetricIntervalLowerBound == nil && step.MetricIntervalUpperBound == nil:
			return c.Invalid("Both lower and upper bounds of a StepAdjustment cannot be left unspecified")
		case lower(step) >= upper(step):
			return c.Invalid("LowerBound must be less than the UpperBound for StepAdjustment")
		case i > 0 && upper(steps[i-1]) > lower(step):
			return c.Invalid("StepAdjustment intervals cannot overlap")
		case i > 0 && upper(steps[i-1]) < lower(step):
			return c.Invalid("StepAdjustment intervals cannot have gaps between them")
		}
	}
	return c.Count("stepAdjustments", len(steps), 1, 20)
}

func describePolicies(c *cloud.Call, in *autoscaling.DescribePoliciesInput) (*autoscaling.DescribePoliciesOutput, error) {
	groups := cloud.Sorted(store.In(c).Groups)
	if name := in.AutoScalingGroupName; name != nil {
		if groups = named(store.In(c).Groups, []string{*name}); len(groups) == 0 {
			return nil, c.Invalid("Group %s not found", *name)
		}
	}
	var all []types.ScalingPolicy
	for _, g := range groups {
		for _, p := range named(g.Policies, in.PolicyNames) {
			if len(in.PolicyTypes) == 0 || slices.Contains(in.PolicyTypes, *p.PolicyType) {
				all = append(all, *p)
			}
		}
	}
	all, next, err := cloud.Page(c, paging, all, func(p types.ScalingPolicy) string { return *p.PolicyARN }, in.NextToken, in.MaxRecords)
	return &autoscaling.DescribePoliciesOutput{ScalingPolicies: all, NextToken: next}, cmp.Or(c.Count("policyNames", len(in.PolicyNames), 0, 50), err)
}

func deletePolicy(c *cloud.Call, in *autoscaling.DeletePolicyInput) (*autoscaling.DeletePolicyOutput, error) {
	return nil, change(c, in.AutoScalingGroupName, func(g *group) error {
		if g.Policies[*in.PolicyName] == nil {
			return c.Invalid("Policy %s not found", *in.PolicyName)
		}
		delete(g.Policies, *in.PolicyName)
		return nil
	})
}
