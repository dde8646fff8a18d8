package autoscaling

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"berth/internal/sandbox/cloud"
)

func instanceOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(setInstanceProtection, groupName, "InstanceIds", "ProtectedFromScaleIn"),
		cloud.Read(describeScalingActivities, groupName),
		cloud.Read(describeWarmPool, groupName),
		cloud.Write(startInstanceRefresh, groupName),
		cloud.Write(cloud.On(namedGroup, cancelInstanceRefresh), groupName),
		cloud.Read(cloud.On(namedGroup, describeInstanceRefreshes), groupName),
	}
}

func setInstanceProtection(c *cloud.Call, in *autoscaling.SetInstanceProtectionInput) (*autoscaling.SetInstanceProtectionOutput, error) {
	return nil, change(c, in.AutoScalingGroupName, func(g *group) error {
		var members []*member
		for _, id := range in.InstanceIds {
			at := slices.IndexFunc(g.Members, func(m *member) bool { return *m.Instance.InstanceId == id })
			if at < 0 {
				return c.Invalid("The instance %s is not part of Auto Scaling group %s.", id, *g.AutoScalingGroupName)
			} else if g.Members[at].leaving() {
				return c.Invalid("The instance %s is not in InService or EnteringStandby or Standby.", id)
			}
			members = append(members, g.Members[at])
		}
		if err := c.Count("instanceIds", len(members), 1, 50); err != nil {
			return err
		}
		for _, m := range members {
			m.Instance.ProtectedFromScaleIn = in.ProtectedFromScaleIn
		}
		return nil
	})
}

func describeScalingActivities(c *cloud.Call, in *autoscaling.DescribeScalingActivitiesInput) (*autoscaling.DescribeScalingActivitiesOutput, error) {
	if len(in.ActivityIds)+len(in.Filters) > 0 {
		return nil, c.Lacks("choosing among scaling activities")
	}
	out := &autoscaling.DescribeScalingActivitiesOutput{Activities: []types.Activity{}}
	g := store.In(c).Groups[*in.AutoScalingGroupName]
	if g == nil {
		return out, nil
	}
	var err error
	out.Activities, out.NextToken, err = cloud.Page(c, cloud.Paging{Default: 100, Max: 100}, g.Activities,
		func(a types.Activity) string { return *a.ActivityId }, in.NextToken, in.MaxRecords)
	return out, err
}

func describeWarmPool(c *cloud.Call, in *autoscaling.DescribeWarmPoolInput) (*autoscaling.DescribeWarmPoolOutput, error) {
	_, err := findGroup(c, in.AutoScalingGroupName)
	return nil, err
}

func (g *group) refreshing() *types.InstanceRefresh {
	if len(g.Refreshes) > 0 && g.Refreshes[0].Status == types.InstanceRefreshStatusInProgress {
		return &g.Refreshes[0]
	}
	return nil
}

// startInstanceRefresh replaces all instances in one batch, and leaves protected ones unless told otherwise.
func startInstanceRefresh(c *cloud.Call, in *autoscaling.StartInstanceRefreshInput) (*autoscaling.StartInstanceRefreshOutput, error) {
	id, preferences := c.UUID(), cmp.Or(in.Preferences, &types.RefreshPreferences{})
	return &autoscaling.StartInstanceRefreshOutput{InstanceRefreshId: &id}, change(c, in.AutoScalingGroupName, func(g *group) error {
		if g.refreshing() != nil {
			return &types.InstanceRefreshInProgressFault{Message: cloud.Message(
				"An Instance Refresh is already in progress and blocks the execution of this Instance Refresh.")}
		}
		if wanted := in.DesiredConfiguration; wanted != nil {
			if err := g.configure(c, cloud.Recast[autoscaling.UpdateAutoScalingGroupInput](wanted)); err != nil {
				return err
			}
		} else if aws.ToBool(preferences.AutoRollback) {
			return c.Invalid("The request isn't valid. The AutoRollback parameter cannot be set to true when the DesiredConfiguration parameter is empty.")
		}
		_, next, _ := machineOf(c, &g.AutoScalingGroup, "") // If none can be made, the launches fail and say why.
		for _, m := range g.Members {
			matches := reflect.DeepEqual(m.Instance.LaunchTemplate, next.LaunchTemplate) &&
				aws.ToString(m.Instance.LaunchConfigurationName) == aws.ToString(next.LaunchConfigurationName)
			protected := *m.Instance.ProtectedFromScaleIn && preferences.ScaleInProtectedInstances != types.ScaleInProtectedInstancesRefresh
			if skipped := protected || matches && aws.ToBool(preferences.SkipMatching); !skipped {
				g.terminate(c, m)
			}
		}
		g.Refreshes = slices.Insert(g.Refreshes, 0, types.InstanceRefresh{
			InstanceRefreshId: &id, AutoScalingGroupName: g.AutoScalingGroupName, Status: types.InstanceRefreshStatusInProgress, StartTime: new(c.Now),
			Strategy: cmp.Or(in.Strategy, types.RefreshStrategyRolling), Preferences: preferences,
			DesiredConfiguration: in.DesiredConfiguration, PercentageComplete: aws.Int32(0),
		})
		return nil
	})
}

func cancelInstanceRefresh(c *cloud.Call, g *group, _ *autoscaling.CancelInstanceRefreshInput) (*autoscaling.CancelInstanceRefreshOutput, error) {
	refresh := g.refreshing()
	if refresh == nil {
		return nil, &types.ActiveInstanceRefreshNotFoundFault{Message: cloud.Message(
			"No in progress or pending Instance Refresh found for Auto Scaling group %s", *g.AutoScalingGroupName)}
	}
	refresh.Status, refresh.EndTime = types.InstanceRefreshStatusCancelled, new(c.Now)
	return &autoscaling.CancelInstanceRefreshOutput{InstanceRefreshId: refresh.InstanceRefreshId}, nil
}

func describeInstanceRefreshes(c *cloud.Call, g *group, in *autoscaling.DescribeInstanceRefreshesInput) (*autoscaling.DescribeInstanceRefreshesOutput, error) {
	found := slices.DeleteFunc(slices.Clone(g.Refreshes), func(r types.InstanceRefresh) bool {
		return len(in.InstanceRefreshIds) > 0 && !slices.Contains(in.InstanceRefreshIds, *r.InstanceRefreshId)
	})
	found, next, err := cloud.Page(c, paging, found, func(r types.InstanceRefresh) string { return *r.InstanceRefreshId }, in.NextToken, in.MaxRecords)
	return &autoscaling.DescribeInstanceRefreshesOutput{InstanceRefreshes: found, NextToken: next}, err
}
