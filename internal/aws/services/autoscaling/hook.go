package autoscaling

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

type lifecycleHook struct {
	Name                  string `tf:"name,required" api:"LifecycleHookName"`
	LifecycleTransition   string `tf:"lifecycle_transition,required" oneof:"autoscaling:EC2_INSTANCE_LAUNCHING autoscaling:EC2_INSTANCE_TERMINATING"`
	DefaultResult         string `tf:"default_result,computed" oneof:"CONTINUE ABANDON"`
	HeartbeatTimeout      int32  `tf:"heartbeat_timeout" range:"30..7200"`
	NotificationMetadata  string `tf:"notification_metadata"`
	NotificationTargetARN string `tf:"notification_target_arn"`
	RoleARN               string `tf:"role_arn"`
}

// setHooks changes the hooks of a group that exists. The official provider would replace the group, and all its instances.
func setHooks(c *native.Call, old, g *group) error {
	for _, hook := range without(g.InitialLifecycleHooks, old.InitialLifecycleHooks) {
		in := model.ToAPI[autoscaling.PutLifecycleHookInput](&hook)
		in.AutoScalingGroupName = &g.ID
		// PutLifecycleHook may keep what it leaves out, so each removed setting goes as a new hook would have it.
		in.DefaultResult, in.HeartbeatTimeout = cmp.Or(in.DefaultResult, new("ABANDON")), cmp.Or(in.HeartbeatTimeout, aws.Int32(3600))
		if before, had := hookNamed(old.InitialLifecycleHooks, hook.Name); had && hook.drops(before) {
			if err := deleteHook(c, g, hook); err != nil {
				return err
			}
		}
		if err := retry.Send(c, Client(c).PutLifecycleHook, in, g.lagRules(c)...); err != nil {
			return err
		}
	}
	for _, hook := range old.InitialLifecycleHooks {
		if _, kept := hookNamed(g.InitialLifecycleHooks, hook.Name); !kept {
			if err := deleteHook(c, g, hook); err != nil {
				return err
			}
		}
	}
	return nil
}

func hookNamed(hooks []lifecycleHook, name string) (lifecycleHook, bool) {
	at := slices.IndexFunc(hooks, func(hook lifecycleHook) bool { return hook.Name == name })
	if at < 0 {
		return lifecycleHook{}, false
	}
	return hooks[at], true
}

// drops reports whether the hook lacks a text that it had, which only a new hook is sure to be without.
func (h lifecycleHook) drops(before lifecycleHook) bool {
	return h.NotificationMetadata == "" && before.NotificationMetadata != "" ||
		h.NotificationTargetARN == "" && before.NotificationTargetARN != "" || h.RoleARN == "" && before.RoleARN != ""
}

func deleteHook(c *native.Call, g *group, hook lifecycleHook) error {
	in := &autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: &g.ID, LifecycleHookName: &hook.Name}
	err := retry.Send(c, Client(c).DeleteLifecycleHook, in, contended)
	if retry.Says(err, invalid, "No Lifecycle Hook found") {
		return nil
	}
	return err
}
