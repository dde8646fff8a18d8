package elbv2

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

func detached(groupARN string) native.Thing {
	return native.Thing{Kind: "detached target group", Name: groupARN}
}

// noteDetached records that this run may just have stopped forwarding to the actions' groups.
func noteDetached(c *native.Call, actions []types.Action) {
	for _, arn := range forwardedTo(actions) {
		c.Touch(detached(arn))
	}
}

// deleteGroup waits out a refusal only while AWS may be lagging behind a listener or rule that has let go.
func deleteGroup(c *native.Call, g *targetGroup) error {
	start := time.Now()
	var blockers string
	var patience time.Duration
	return retry.Until(c, func() (string, error) {
		_, refusal := Client(c).DeleteTargetGroup(c, &elbv2.DeleteTargetGroupInput{TargetGroupArn: &g.ID})
		if !retry.Is(refusal, "ResourceInUse") {
			return "", native.GoneIf(refusal, groupNotFound)
		}
		// Looking takes a call for each listener, so it is done at first and before giving up, not in between.
		if time.Since(start) >= patience {
			blockers, patience = targetGroupBlockers(c, g.ID)
			if time.Since(start) >= patience {
				return "", fmt.Errorf("the target group %s is in use by %s. Remove that, or point it at another group, first. AWS said: %s",
					g.Name, blockers, retry.Describe(refusal))
			}
		}
		return "the target group is still in use by " + blockers, nil
	})
}

// targetGroupBlockers says what uses a group, and how long that may plausibly take to let go.
func targetGroupBlockers(c *native.Call, arn string) (blockers string, patience time.Duration) {
	switch names, err := forwarders(c, arn); {
	case err != nil && !errors.Is(err, native.ErrGone):
		return "a listener or rule that berth could not look up (" + retry.Reason(err) + ")", 2 * spreadTime
	case len(names) == 0:
		return "a listener or rule that AWS does not show", 2 * spreadTime
	case c.Touched(detached(arn)):
		return strings.Join(names, ", "), spreadTime / 6
	default:
		return strings.Join(names, ", "), 0
	}
}

// forwarders names the listeners and rules that forward to a group.
func forwarders(c *native.Call, groupARN string) (names []string, _ error) {
	found, err := groups.Get(c, "", groupARN)
	for _, balancerARN := range found.LoadBalancerArns {
		all, err := listListeners(c, &elbv2.DescribeListenersInput{LoadBalancerArn: &balancerARN})
		if err != nil {
			return nil, err
		}
		for _, l := range all {
			name := fmt.Sprintf("the listener on port %d of %s", aws.ToInt32(l.Port), balancerSuffix(balancerARN))
			if slices.Contains(forwardedTo(l.DefaultActions), groupARN) {
				names = append(names, name)
			}
			own, err := listRules(c, &elbv2.DescribeRulesInput{ListenerArn: l.ListenerArn})
			if err != nil {
				return nil, err
			}
			for _, r := range own {
				if !aws.ToBool(r.IsDefault) && slices.Contains(forwardedTo(r.Actions), groupARN) {
					names = append(names, fmt.Sprintf("the rule with priority %d of %s", priorityOf(r), name))
				}
			}
		}
	}
	return names, err
}
