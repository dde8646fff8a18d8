package ec2

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/iam"
)

const maxUserData = 16384

// unlessEmpty is nil for an empty string, which clients send for a parameter that they do not set.
func unlessEmpty(text *string) *string {
	if is(text, "") {
		return nil
	}
	return text
}

func runInstances(c *cloud.Call, in *ec2.RunInstancesInput) (*ec2.RunInstancesOutput, error) {
	n := networkOf(c)
	id, err := n.once(c, instanceKind, in.ClientToken, in, func() (string, error) { return n.run(c, in) })
	if err != nil {
		return nil, err
	}
	r := reservationOf(c, n.viewInstance(c, instancesOf(c)[id]))
	return &ec2.RunInstancesOutput{ReservationId: r.ReservationId, OwnerId: r.OwnerId, Instances: r.Instances}, nil
}

func checkRun(c *cloud.Call, in *ec2.RunInstancesInput, placement *types.Placement) error {
	switch {
	case *in.MinCount < 1 || *in.MinCount > *in.MaxCount:
		return c.Invalid("The minimum count must be at least 1, and no more than the maximum count.")
	case *in.MaxCount > 1:
		return c.Lacks("starting several instances in one call")
	case in.HibernationOptions != nil && aws.ToBool(in.HibernationOptions.Configured), in.EnclaveOptions != nil && aws.ToBool(in.EnclaveOptions.Enabled):
		return c.Lacks("hibernation and enclaves")
	case countSet(unlessEmpty(placement.GroupName), placement.GroupId, unlessEmpty(placement.HostId), unlessEmpty(placement.HostResourceGroupArn)) > 0:
		return c.Lacks("placement groups and dedicated hosts")
	case in.ImageId == nil && in.LaunchTemplate == nil:
		return missing(c, "ImageId")
	}
	return cmp.Or(
		lacks(c, in, "CapacityReservationSpecification", "CpuOptions", "EnablePrimaryIpv6", "InstanceMarketOptions", "Ipv6AddressCount", "Ipv6Addresses",
			"KernelId", "LaunchTemplate", "LicenseSpecifications", "MaintenanceOptions",
			"NetworkPerformanceOptions", "Operator", "PrivateDnsNameOptions", "RamdiskId"),
		cloud.Enum(c, "instanceInitiatedShutdownBehavior", in.InstanceInitiatedShutdownBehavior), cloud.Enum(c, "tenancy", placement.Tenancy),
	)
}

func (n *network) run(c *cloud.Call, in *ec2.RunInstancesInput) (string, error) {
	placement := cmp.Or(in.Placement, &types.Placement{})
	if err := checkRun(c, in, placement); err != nil {
		return "", err
	}
	size := cmp.Or(in.InstanceType, types.InstanceTypeM1Small)
	m := Machine{ImageID: *in.ImageId, Type: string(size), KeyName: unlessEmpty(in.KeyName)}
	image, imageErr := Image(c, m.ImageID)
	credits, creditErr := creditsOf(c, size, in.CreditSpecification)
	tags, tagErr := tagsByKind(c, in.TagSpecifications)
	volumes, err := volumesFor(c, image, in.BlockDeviceMappings)
	if err := cmp.Or(imageErr, checkInstanceType(c, size), creditErr, tagErr, err,
		m.setUserData(c, in.UserData), m.setProfile(c, in.IamInstanceProfile), n.connect(c, &m, in, unlessEmpty(placement.AvailabilityZone))); err != nil {
		return "", err
	}
	m.Tags = tags[instanceKind]
	id, err := Launch(c, m)
	if err != nil {
		return "", err
	}
	i := instancesOf(c)[id]
	n.Tags[i.Interface] = tags[interfaceKind].With(nil)
	n.attachVolumes(c, i, volumes, tags[volumeKind])
	i.Credits, i.ShutdownBehavior = credits, in.InstanceInitiatedShutdownBehavior
	i.NoTermination, i.NoStop = aws.ToBool(in.DisableApiTermination), aws.ToBool(in.DisableApiStop)
	i.Monitored = in.Monitoring != nil && aws.ToBool(in.Monitoring.Enabled)
	made := &i.Instance
	made.Architecture, made.RootDeviceName, made.RootDeviceType = image.Architecture, image.RootDeviceName, image.RootDeviceType
	made.ClientToken, made.EbsOptimized = in.ClientToken, new(aws.ToBool(in.EbsOptimized))
	made.Placement.Tenancy = cmp.Or(placement.Tenancy, types.TenancyDefault)
	made.MetadataOptions = metadataOptionsOf(in.MetadataOptions)
	return id, nil
}

func (m *Machine) setUserData(c *cloud.Call, encoded *string) (err error) {
	if m.UserData, err = base64.StdEncoding.DecodeString(aws.ToString(encoded)); err != nil {
		return c.Invalid("Invalid BASE64 encoding of user data.")
	} else if len(m.UserData) > maxUserData {
		return c.Invalid("User data is limited to %d bytes", maxUserData)
	}
	return nil
}

func (m *Machine) setProfile(c *cloud.Call, profile *types.IamInstanceProfileSpecification) error {
	if profile == nil {
		return nil
	}
	if reference := cmp.Or(unlessEmpty(profile.Arn), unlessEmpty(profile.Name)); reference != nil {
		arn, ok := iam.ProfileARN(c, *reference)
		if !ok {
			return c.Invalid("Value (%s) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name", *reference)
		}
		m.ProfileARN = &arn
	}
	return nil
}

// connect gives the machine its subnet, groups and addresses, from the request itself or from its one interface.
func (n *network) connect(c *cloud.Call, m *Machine, in *ec2.RunInstancesInput, zone *string) error {
	subnetID, privateIP := unlessEmpty(in.SubnetId), unlessEmpty(in.PrivateIpAddress)
	m.Groups = slices.Clone(in.SecurityGroupIds)
	if len(in.NetworkInterfaces) > 0 {
		nic := &in.NetworkInterfaces[0]
		if countSet(subnetID, privateIP)+len(in.SecurityGroupIds)+len(in.SecurityGroups) > 0 {
			return c.Error("InvalidParameterCombination",
				"Network interfaces and an instance-level subnet, address or security groups may not be specified on the same request")
		} else if len(in.NetworkInterfaces) > 1 || aws.ToInt32(nic.Ipv6AddressCount) > 0 {
			return c.Lacks("instances with several interfaces or with IPv6 addresses")
		} else if err := lacks(c, nic, "NetworkInterfaceId", "Ipv4Prefixes", "Ipv6Addresses", "PrivateIpAddresses", "SecondaryPrivateIpAddressCount"); err != nil {
			return err
		}
		subnetID, privateIP, m.Groups, m.PublicIP = unlessEmpty(nic.SubnetId), unlessEmpty(nic.PrivateIpAddress), nic.Groups, nic.AssociatePublicIpAddress
	}
	subnet, err := n.subnetToRunIn(c, subnetID, zone)
	if err != nil {
		return err
	} else if subnetID != nil && len(in.SecurityGroups) > 0 {
		return c.Error("InvalidParameterCombination", "The parameter groupName cannot be used with the parameter subnet")
	}
	for _, name := range in.SecurityGroups {
		g, err := n.group(c, nil, &name)
		if err != nil {
			return err
		}
		m.Groups = append(m.Groups, *g.GroupId)
	}
	if len(m.Groups) == 0 {
		m.Groups = []string{*n.securityGroupNamed(*subnet.VpcId, defaultGroupName).GroupId}
	}
	m.SubnetID, m.PrivateIP = *subnet.SubnetId, aws.ToString(privateIP)
	return nil
}

func (n *network) subnetToRunIn(c *cloud.Call, id, zone *string) (*types.Subnet, error) {
	if id == nil {
		zone = cmp.Or(zone, Zones(c)[0].ZoneName)
		if subnet := DefaultSubnet(c, *zone); subnet != nil {
			return subnet, nil
		}
		return nil, c.Error("MissingInput", "No default subnet for availability zone: '%s'.", *zone)
	}
	subnet, err := n.Subnets.get(c, subnetKind, *id)
	if err == nil && zone != nil && *zone != *subnet.AvailabilityZone {
		err = c.Invalid("Value (%s) for parameter availabilityZone is invalid. Subnet '%s' is in the availability zone %s",
			*zone, *id, *subnet.AvailabilityZone)
	}
	return subnet, err
}

// tagsByKind reads the tags of all that a launch creates.
func tagsByKind(c *cloud.Call, specifications []types.TagSpecification) (map[kind]cloud.Tags, error) {
	tags := map[kind]cloud.Tags{}
	for _, specification := range specifications {
		k := instanceKind
		for _, other := range []kind{volumeKind, interfaceKind} {
			if specification.ResourceType == other.resource {
				k = other
			}
		}
		more, err := specifiedTags(c, k, []types.TagSpecification{specification})
		if err != nil {
			return nil, err
		}
		tags[k] = tags[k].With(more)
	}
	return tags, nil
}

func metadataOptionsOf(asked *types.InstanceMetadataOptionsRequest) *types.InstanceMetadataOptionsResponse {
	asked = cmp.Or(asked, &types.InstanceMetadataOptionsRequest{})
	return &types.InstanceMetadataOptionsResponse{
		State: types.InstanceMetadataOptionsStateApplied, HttpPutResponseHopLimit: cmp.Or(asked.HttpPutResponseHopLimit, aws.Int32(1)),
		HttpEndpoint: cmp.Or(asked.HttpEndpoint, "enabled"), HttpProtocolIpv6: cmp.Or(asked.HttpProtocolIpv6, "disabled"),
		HttpTokens: cmp.Or(asked.HttpTokens, "optional"), InstanceMetadataTags: cmp.Or(asked.InstanceMetadataTags, "disabled"),
	}
}

func terminateInstances(c *cloud.Call, in *ec2.TerminateInstancesInput) (*ec2.TerminateInstancesOutput, error) {
	instances, err := findInstances(c, in.InstanceIds)
	if err != nil {
		return nil, err
	}
	for _, i := range instances {
		if i.NoTermination {
			return nil, c.Error("OperationNotPermitted",
				"The instance '%s' may not be terminated. Modify its 'disableApiTermination' instance attribute and try again.",
				*i.Instance.InstanceId)
		}
	}
	out := &ec2.TerminateInstancesOutput{}
	for _, i := range instances {
		before := i.state(c)
		Terminate(c, *i.Instance.InstanceId)
		out.TerminatingInstances = append(out.TerminatingInstances,
			types.InstanceStateChange{InstanceId: i.Instance.InstanceId, PreviousState: before, CurrentState: i.state(c)})
	}
	return out, nil
}
