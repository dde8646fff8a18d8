package ec2

import (
	"cmp"
	"encoding/base64"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/sandbox/cloud"
)

func describeInstanceAttribute(c *cloud.Call, in *ec2.DescribeInstanceAttributeInput) (*ec2.DescribeInstanceAttributeOutput, error) {
	i, err := instancesOf(c).get(c, instanceKind, *in.InstanceId)
	if err := cmp.Or(err, cloud.Enum(c, "attribute", in.Attribute)); err != nil {
		return nil, err
	}
	out, view := &ec2.DescribeInstanceAttributeOutput{InstanceId: in.InstanceId}, networkOf(c).viewInstance(c, i)
	switch in.Attribute {
	case types.InstanceAttributeNameDisableApiStop:
		out.DisableApiStop = &types.AttributeBooleanValue{Value: &i.NoStop}
	case types.InstanceAttributeNameDisableApiTermination:
		out.DisableApiTermination = &types.AttributeBooleanValue{Value: &i.NoTermination}
	case types.InstanceAttributeNameGroupSet:
		out.Groups = view.SecurityGroups
	case types.InstanceAttributeNameInstanceInitiatedShutdownBehavior:
		out.InstanceInitiatedShutdownBehavior = &types.AttributeValue{Value: new(string(cmp.Or(i.ShutdownBehavior, types.ShutdownBehaviorStop)))}
	case types.InstanceAttributeNameInstanceType:
		out.InstanceType = &types.AttributeValue{Value: new(string(view.InstanceType))}
	case types.InstanceAttributeNameSourceDestCheck:
		out.SourceDestCheck = &types.AttributeBooleanValue{Value: view.SourceDestCheck}
	case types.InstanceAttributeNameUserData:
		out.UserData = &types.AttributeValue{Value: unlessEmpty(new(base64.StdEncoding.EncodeToString(i.UserData)))}
	default:
		return nil, c.Lacks("the instance attribute %s", in.Attribute)
	}
	return out, nil
}

// modifyInstanceAttribute lacks the attributes that only a stopped instance can change, as none stops here.
func modifyInstanceAttribute(c *cloud.Call, in *ec2.ModifyInstanceAttributeInput) (*ec2.ModifyInstanceAttributeOutput, error) {
	i, err := instancesOf(c).get(c, instanceKind, *in.InstanceId)
	if err := cmp.Or(err, lacks(c, in, "Attribute", "BlockDeviceMappings", "EbsOptimized", "EnaSupport", "InstanceType",
		"Kernel", "Ramdisk", "SriovNetSupport", "UserData", "Value")); err != nil {
		return nil, err
	}
	if !i.Down.IsZero() {
		return nil, c.Error("IncorrectInstanceState", "The instance '%s' is not in a valid state for this operation.", *in.InstanceId)
	}
	behavior, nic := in.InstanceInitiatedShutdownBehavior, networkOf(c).Interfaces[i.Interface]
	others := min(len(in.Groups), 1)
	if behavior != nil {
		others++
	}
	check := *nic.SourceDestCheck
	if err := changeOneFlag(c, others, flagChange{in.DisableApiStop, &i.NoStop}, flagChange{in.DisableApiTermination, &i.NoTermination},
		flagChange{in.SourceDestCheck, &check}); err != nil {
		return nil, err
	}
	switch nic.SourceDestCheck = &check; {
	case len(in.Groups) > 0:
		err = SetGroups(c, i.Interface, in.Groups)
	case behavior != nil:
		wanted := types.ShutdownBehavior(aws.ToString(behavior.Value))
		if err = cloud.Enum(c, "instanceInitiatedShutdownBehavior", wanted); err == nil {
			i.ShutdownBehavior = wanted
		}
	}
	return nil, err
}

func (i *instance) monitoring() *types.Monitoring {
	if i.Monitored {
		return &types.Monitoring{State: types.MonitoringStateEnabled}
	}
	return &types.Monitoring{State: types.MonitoringStateDisabled}
}

func setMonitoring(c *cloud.Call, ids []string, on bool) (states []types.InstanceMonitoring, err error) {
	instances, err := findInstances(c, ids)
	for _, i := range instances {
		i.Monitored = on
		states = append(states, types.InstanceMonitoring{InstanceId: i.Instance.InstanceId, Monitoring: i.monitoring()})
	}
	return states, err
}

func monitorInstances(c *cloud.Call, in *ec2.MonitorInstancesInput) (*ec2.MonitorInstancesOutput, error) {
	states, err := setMonitoring(c, in.InstanceIds, true)
	return &ec2.MonitorInstancesOutput{InstanceMonitorings: states}, err
}

func unmonitorInstances(c *cloud.Call, in *ec2.UnmonitorInstancesInput) (*ec2.UnmonitorInstancesOutput, error) {
	states, err := setMonitoring(c, in.InstanceIds, false)
	return &ec2.UnmonitorInstancesOutput{InstanceMonitorings: states}, err
}
