package autoscaling

import (
	"cmp"
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/ec2"
	"berth/internal/sandbox/services/iam"
)

// setSource sets what instances are made from: a launch configuration, a template, or a mix of types.
func setSource(c *cloud.Call, now *types.AutoScalingGroup, in *autoscaling.UpdateAutoScalingGroupInput) error {
	count := func(set ...bool) (n int) {
		for _, one := range set {
			if one {
				n++
			}
		}
		return n
	}
	switch given := count(in.LaunchConfigurationName != nil, in.LaunchTemplate != nil, in.MixedInstancesPolicy != nil); {
	case given == 0 && count(now.LaunchConfigurationName != nil, now.LaunchTemplate != nil, now.MixedInstancesPolicy != nil) > 0:
		return nil
	case given != 1:
		return c.Invalid("Valid requests must contain either LaunchTemplate, LaunchConfigurationName, InstanceId or MixedInstancesPolicy parameter.")
	}
	var err error
	if name := in.LaunchConfigurationName; name != nil && store.In(c).Configurations[*name] == nil {
		err = c.Invalid("Launch configuration name not found - Launch configuration %s not found", *name)
	} else if in.LaunchTemplate != nil {
		err = resolve(c, in.LaunchTemplate)
	} else if in.MixedInstancesPolicy != nil {
		err = completeMix(c, in.MixedInstancesPolicy, cmp.Or(now.MixedInstancesPolicy, &types.MixedInstancesPolicy{}))
	}
	if err != nil {
		return err
	}
	now.LaunchConfigurationName, now.LaunchTemplate, now.MixedInstancesPolicy = in.LaunchConfigurationName, in.LaunchTemplate, in.MixedInstancesPolicy
	if _, _, err := machineOf(c, now, ""); err != nil {
		return c.Invalid("You must use a valid fully-formed launch template. %s", reasonOf(err))
	}
	return nil
}

// resolve fills in the id, name and version of a template.
func resolve(c *cloud.Call, s *types.LaunchTemplateSpecification) error {
	if s == nil || (s.LaunchTemplateId == nil) == (s.LaunchTemplateName == nil) {
		return c.Invalid("Valid requests must contain either launchTemplateId or LaunchTemplateName")
	}
	s.Version = cmp.Or(s.Version, new("$Default"))
	v, err := ec2.TemplateVersion(c, s.LaunchTemplateId, s.LaunchTemplateName, *s.Version)
	if err != nil {
		return c.Invalid("You must use a valid fully-formed launch template. %s", reasonOf(err))
	}
	s.LaunchTemplateId, s.LaunchTemplateName = v.LaunchTemplateId, v.LaunchTemplateName
	return nil
}

// completeMix takes what a policy leaves out from the one before it, or else from the defaults.
func completeMix(c *cloud.Call, mix, before *types.MixedInstancesPolicy) error {
	if mix.LaunchTemplate != nil {
		if err := resolve(c, mix.LaunchTemplate.LaunchTemplateSpecification); err != nil {
			return err
		}
		for _, override := range mix.LaunchTemplate.Overrides {
			if override.LaunchTemplateSpecification == nil {
				continue
			}
			if err := resolve(c, override.LaunchTemplateSpecification); err != nil {
				return err
			}
		}
	}
	mix.LaunchTemplate = cmp.Or(mix.LaunchTemplate, before.LaunchTemplate)
	mix.InstancesDistribution = cmp.Or(mix.InstancesDistribution, &types.InstancesDistribution{})
	d, old := mix.InstancesDistribution, cmp.Or(before.InstancesDistribution, &types.InstancesDistribution{})
	d.OnDemandAllocationStrategy = cmp.Or(d.OnDemandAllocationStrategy, old.OnDemandAllocationStrategy, new("prioritized"))
	d.OnDemandBaseCapacity = cmp.Or(d.OnDemandBaseCapacity, old.OnDemandBaseCapacity, aws.Int32(0))
	d.OnDemandPercentageAboveBaseCapacity = cmp.Or(d.OnDemandPercentageAboveBaseCapacity, old.OnDemandPercentageAboveBaseCapacity, aws.Int32(100))
	d.SpotAllocationStrategy = cmp.Or(d.SpotAllocationStrategy, old.SpotAllocationStrategy, new("lowest-price"))
	if d.SpotMaxPrice = cmp.Or(d.SpotMaxPrice, old.SpotMaxPrice); aws.ToString(d.SpotMaxPrice) == "" {
		d.SpotMaxPrice = nil
	}
	if *d.SpotAllocationStrategy == "lowest-price" {
		d.SpotInstancePools = cmp.Or(d.SpotInstancePools, old.SpotInstancePools, aws.Int32(2))
	} else if d.SpotInstancePools != nil {
		return c.Invalid("SpotInstancePools option is only available with the lowest-price allocation strategy.")
	}
	return c.Require(mix, "LaunchTemplate")
}

func defaultVPC(c *cloud.Call) string {
	if subnet := ec2.DefaultSubnet(c, c.Region+"a"); subnet != nil {
		return *subnet.VpcId
	}
	return ""
}

// securityGroupID finds a security group by its id, or by its name in the VPC.
func securityGroupID(c *cloud.Call, vpc, reference string) (string, bool) {
	if group := cmp.Or(ec2.SecurityGroup(c, reference), ec2.SecurityGroupNamed(c, vpc, reference)); group != nil {
		return *group.GroupId, true
	}
	return "", false
}

// machineOf describes the group's next instance, to EC2 and as the group will list it.
func machineOf(c *cloud.Call, g *types.AutoScalingGroup, subnet string) (m ec2.Machine, listed types.Instance, err error) {
	var userData, profile *string
	if name := g.LaunchConfigurationName; name != nil {
		from := store.In(c).Configurations[*name]
		m = ec2.Machine{ImageID: *from.ImageId, Type: *from.InstanceType, KeyName: from.KeyName, Groups: from.SecurityGroups,
			PublicIP: from.AssociatePublicIpAddress, Tags: cloud.Tags{}}
		listed.LaunchConfigurationName, userData, profile = name, from.UserData, from.IamInstanceProfile
	} else {
		specification, override := templateOf(g)
		v, err := ec2.TemplateVersion(c, specification.LaunchTemplateId, nil, *specification.Version)
		if err != nil {
			return m, listed, err
		}
		from := v.LaunchTemplateData
		if m, err = fromTemplate(c, from, override); err != nil {
			return m, listed, err
		}
		listed.LaunchTemplate = &types.LaunchTemplateSpecification{
			LaunchTemplateId: v.LaunchTemplateId, LaunchTemplateName: v.LaunchTemplateName, Version: new(strconv.FormatInt(*v.VersionNumber, 10)),
		}
		listed.WeightedCapacity, userData = override.WeightedCapacity, from.UserData
		if from.IamInstanceProfile != nil {
			profile = cmp.Or(from.IamInstanceProfile.Arn, from.IamInstanceProfile.Name)
		}
	}
	m.SubnetID, listed.InstanceType = subnet, new(m.Type)
	m.UserData, _ = base64.StdEncoding.DecodeString(aws.ToString(userData)) // It was checked when it was stored.
	if aws.ToString(m.KeyName) == "" {
		m.KeyName = nil
	} else if ec2.KeyPair(c, *m.KeyName) == nil {
		return m, listed, c.Invalid("The key pair '%s' does not exist", *m.KeyName)
	}
	if aws.ToString(profile) != "" {
		arn, ok := iam.ProfileARN(c, *profile)
		if !ok {
			return m, listed, c.Invalid("Value (%s) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name", *profile)
		}
		m.ProfileARN = &arn
	}
	references := m.Groups
	m.Groups = nil
	for _, reference := range references {
		id, ok := securityGroupID(c, defaultVPC(c), reference)
		if !ok {
			return m, listed, c.Invalid("The security group '%s' does not exist", reference)
		}
		m.Groups = append(m.Groups, id)
	}
	return m, listed, nil
}

// templateOf always picks the first type of a mix.
func templateOf(g *types.AutoScalingGroup) (_ *types.LaunchTemplateSpecification, override types.LaunchTemplateOverrides) {
	if g.MixedInstancesPolicy == nil {
		return g.LaunchTemplate, override
	}
	mix := g.MixedInstancesPolicy.LaunchTemplate
	if len(mix.Overrides) > 0 {
		override = mix.Overrides[0]
	}
	return cmp.Or(override.LaunchTemplateSpecification, mix.LaunchTemplateSpecification), override
}

func fromTemplate(c *cloud.Call, from *ec2types.ResponseLaunchTemplateData, override types.LaunchTemplateOverrides) (ec2.Machine, error) {
	m := ec2.Machine{
		ImageID: aws.ToString(cmp.Or(override.ImageId, from.ImageId)), Type: cmp.Or(aws.ToString(override.InstanceType), string(from.InstanceType), "m1.small"),
		KeyName: from.KeyName, Groups: with(from.SecurityGroupIds, from.SecurityGroups...), Tags: cloud.Tags{},
	}
	if len(from.NetworkInterfaces) > 0 {
		if len(m.Groups) > 0 {
			return m, c.Invalid("When a network interface is provided, the security groups must be a part of it.")
		}
		m.Groups, m.PublicIP = from.NetworkInterfaces[0].Groups, from.NetworkInterfaces[0].AssociatePublicIpAddress
	}
	for _, specification := range from.TagSpecifications {
		if specification.ResourceType == ec2types.ResourceTypeInstance {
			m.Tags = m.Tags.With(cloud.TagsOf(specification.Tags))
		}
	}
	if m.ImageID == "" {
		return m, c.Invalid("The request must contain the parameter ImageId")
	} else if strings.HasPrefix(m.ImageID, "resolve:ssm:") {
		return m, nil
	}
	_, err := ec2.Image(c, m.ImageID)
	return m, err
}
