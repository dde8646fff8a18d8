package autoscaling

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"berth/internal/sandbox/cloud"
)

func settingOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(createOrUpdateTags, "Tags"),
		cloud.Write(deleteTags, "Tags"),
		cloud.Write(suspendProcesses, groupName),
		cloud.Write(resumeProcesses, groupName),
		cloud.Write(enableMetricsCollection, groupName, "Granularity"),
		cloud.Write(disableMetricsCollection, groupName),
		cloud.Write(putLifecycleHook, groupName, "LifecycleHookName"),
		cloud.Read(cloud.On(namedGroup, describeLifecycleHooks), groupName),
		cloud.Write(deleteLifecycleHook, groupName, "LifecycleHookName"),
	}
}

func checkTags(c *cloud.Call, tags []types.Tag) error {
	for _, tag := range tags {
		if err := cmp.Or(c.Require(tag, "Key"), c.Length("key", tag.Key, 1, 128), c.Length("value", tag.Value, 0, 256)); err != nil {
			return err
		} else if strings.HasPrefix(*tag.Key, "aws:") {
			return c.Invalid("Tag keys starting with 'aws:' are reserved for internal use")
		}
	}
	return nil
}

func (g *group) removeTag(tag types.Tag) {
	g.Tags = slices.DeleteFunc(g.Tags, func(other types.TagDescription) bool { return *other.Key == *tag.Key })
}

func (g *group) putTag(tag types.Tag) {
	g.removeTag(tag)
	g.Tags = append(g.Tags, types.TagDescription{
		ResourceId: g.AutoScalingGroupName, ResourceType: new("auto-scaling-group"),
		Key: tag.Key, Value: cmp.Or(tag.Value, new("")), PropagateAtLaunch: cmp.Or(tag.PropagateAtLaunch, new(true)),
	})
	slices.SortFunc(g.Tags, func(a, b types.TagDescription) int { return cmp.Compare(*a.Key, *b.Key) })
}

func retag(c *cloud.Call, tags []types.Tag, edit func(*group, types.Tag)) error {
	if err := checkTags(c, tags); err != nil {
		return err
	}
	groups := make([]*group, len(tags))
	for i, tag := range tags {
		err := c.Require(tag, "ResourceId", "ResourceType")
		if err == nil {
			groups[i], err = findGroup(c, tag.ResourceId)
		}
		if err != nil {
			return err
		}
	}
	for i, tag := range tags {
		edit(groups[i], tag)
	}
	return nil
}

func createOrUpdateTags(c *cloud.Call, in *autoscaling.CreateOrUpdateTagsInput) (*autoscaling.CreateOrUpdateTagsOutput, error) {
	return nil, retag(c, in.Tags, (*group).putTag)
}

func deleteTags(c *cloud.Call, in *autoscaling.DeleteTagsInput) (*autoscaling.DeleteTagsOutput, error) {
	return nil, retag(c, in.Tags, (*group).removeTag)
}

var (
	processes = strings.Fields("Launch Terminate AddToLoadBalancer AlarmNotification AZRebalance HealthCheck InstanceRefresh ReplaceUnhealthy ScheduledActions")
	metrics   = strings.Fields(`GroupMinSize GroupMaxSize GroupDesiredCapacity GroupInServiceInstances GroupPendingInstances GroupStandbyInstances
		GroupTerminatingInstances GroupTotalInstances GroupInServiceCapacity GroupPendingCapacity GroupStandbyCapacity GroupTerminatingCapacity
		GroupTotalCapacity WarmPoolDesiredCapacity WarmPoolWarmedCapacity WarmPoolPendingCapacity WarmPoolTerminatingCapacity WarmPoolTotalCapacity
		WarmPoolMinSize GroupAndWarmPoolDesiredCapacity GroupAndWarmPoolTotalCapacity`)
)

// editEach runs an edit on some of the known names. Naming none means all.
func editEach(c *cloud.Call, name *string, noun string, chosen, known []string, edit func(g *group, item string)) error {
	if unknown := without(chosen, known...); len(unknown) > 0 {
		return c.Invalid("Invalid %s: %s. Valid values are: [%s]", noun, unknown[0], strings.Join(known, ", "))
	} else if len(chosen) == 0 {
		chosen = known
	}
	return change(c, name, func(g *group) error {
		for _, item := range chosen {
			edit(g, item)
		}
		return nil
	})
}

func (g *group) suspended(process string) bool {
	return slices.ContainsFunc(g.SuspendedProcesses, func(p types.SuspendedProcess) bool { return *p.ProcessName == process })
}

func suspendProcesses(c *cloud.Call, in *autoscaling.SuspendProcessesInput) (*autoscaling.SuspendProcessesOutput, error) {
	return nil, editEach(c, in.AutoScalingGroupName, "process", in.ScalingProcesses, processes, func(g *group, process string) {
		if !g.suspended(process) {
			reason := "User suspended at " + c.Now.Format("2006-01-02T15:04:05Z")
			g.SuspendedProcesses = append(g.SuspendedProcesses, types.SuspendedProcess{ProcessName: &process, SuspensionReason: &reason})
		}
	})
}

func resumeProcesses(c *cloud.Call, in *autoscaling.ResumeProcessesInput) (*autoscaling.ResumeProcessesOutput, error) {
	return nil, editEach(c, in.AutoScalingGroupName, "process", in.ScalingProcesses, processes, func(g *group, process string) {
		g.SuspendedProcesses = slices.DeleteFunc(g.SuspendedProcesses, func(p types.SuspendedProcess) bool { return *p.ProcessName == process })
	})
}

func (g *group) disableMetric(metric string) {
	g.EnabledMetrics = slices.DeleteFunc(g.EnabledMetrics, func(m types.EnabledMetric) bool { return *m.Metric == metric })
}

func enableMetricsCollection(c *cloud.Call, in *autoscaling.EnableMetricsCollectionInput) (*autoscaling.EnableMetricsCollectionOutput, error) {
	if *in.Granularity != "1Minute" {
		return nil, c.Invalid("Valid metrics granularity type is: [1Minute]")
	}
	return nil, editEach(c, in.AutoScalingGroupName, "metric", in.Metrics, metrics, func(g *group, metric string) {
		g.disableMetric(metric)
		g.EnabledMetrics = append(g.EnabledMetrics, types.EnabledMetric{Metric: &metric, Granularity: in.Granularity})
	})
}

func disableMetricsCollection(c *cloud.Call, in *autoscaling.DisableMetricsCollectionInput) (*autoscaling.DisableMetricsCollectionOutput, error) {
	return nil, editEach(c, in.AutoScalingGroupName, "metric", in.Metrics, metrics, (*group).disableMetric)
}

func (g *group) putHook(c *cloud.Call, hook *types.LifecycleHook) error {
	if err := cmp.Or(c.Require(hook, "LifecycleHookName", "LifecycleTransition"), c.Range("heartbeatTimeout", hook.HeartbeatTimeout, 30, 7200),
		c.Pattern("lifecycleTransition", hook.LifecycleTransition, `autoscaling:EC2_INSTANCE_(LAUNCHING|TERMINATING)`),
		c.Pattern("defaultResult", hook.DefaultResult, `CONTINUE|ABANDON`)); err != nil {
		return err
	}
	hook.AutoScalingGroupName, hook.DefaultResult = g.AutoScalingGroupName, cmp.Or(hook.DefaultResult, new("ABANDON"))
	hook.HeartbeatTimeout = cmp.Or(hook.HeartbeatTimeout, aws.Int32(3600))
	hook.GlobalTimeout = new(min(172800, 100**hook.HeartbeatTimeout))
	g.Hooks[*hook.LifecycleHookName] = hook
	return nil
}

func putLifecycleHook(c *cloud.Call, in *autoscaling.PutLifecycleHookInput) (*autoscaling.PutLifecycleHookOutput, error) {
	return nil, change(c, in.AutoScalingGroupName, func(g *group) error { return g.putHook(c, cloud.Recast[types.LifecycleHook](in)) })
}

func describeLifecycleHooks(_ *cloud.Call, g *group, in *autoscaling.DescribeLifecycleHooksInput) (*autoscaling.DescribeLifecycleHooksOutput, error) {
	out := &autoscaling.DescribeLifecycleHooksOutput{}
	for _, hook := range named(g.Hooks, in.LifecycleHookNames) {
		out.LifecycleHooks = append(out.LifecycleHooks, *hook)
	}
	return out, nil
}

func deleteLifecycleHook(c *cloud.Call, in *autoscaling.DeleteLifecycleHookInput) (*autoscaling.DeleteLifecycleHookOutput, error) {
	return nil, change(c, in.AutoScalingGroupName, func(g *group) error {
		if g.Hooks[*in.LifecycleHookName] == nil {
			return c.Invalid("No Lifecycle Hook found with name '%s' for group '%s'", *in.LifecycleHookName, *g.AutoScalingGroupName)
		}
		delete(g.Hooks, *in.LifecycleHookName)
		return nil
	})
}
