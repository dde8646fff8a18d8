package elbv2

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/ec2"
)

// checkSubnets gives the zones that a request puts the load balancer in, sorted by name.
func (b *loadBalancer) checkSubnets(
	c *cloud.Call, ids []string, mappings []types.SubnetMapping, addresses types.IpAddressType,
) (zones []types.AvailabilityZone, vpcID string, err error) {
	lb := &b.Balancer
	if len(ids) > 0 && len(mappings) > 0 {
		return nil, "", c.Invalid("You can specify either subnets or subnet mappings, not both")
	}
	for _, id := range ids {
		mappings = append(mappings, types.SubnetMapping{SubnetId: &id})
	}
	vpcID = aws.ToString(lb.VpcId)
	for _, mapping := range mappings {
		subnet := ec2.Subnet(c, aws.ToString(mapping.SubnetId))
		switch {
		case subnet == nil:
			return nil, "", &types.SubnetNotFoundException{Message: cloud.Message("The subnet ID '%s' is not valid", aws.ToString(mapping.SubnetId))}
		case vpcID != "" && vpcID != *subnet.VpcId:
			return nil, "", misconfigured("The subnets must all be in the load balancer's VPC")
		case slices.ContainsFunc(zones, func(z types.AvailabilityZone) bool { return *z.ZoneName == *subnet.AvailabilityZone }):
			return nil, "", misconfigured("A load balancer cannot be attached to multiple subnets in the same Availability Zone")
		case addresses != types.IpAddressTypeIpv4 && len(subnet.Ipv6CidrBlockAssociationSet) == 0:
			return nil, "", c.Invalid("You must specify subnets with an associated IPv6 CIDR block.")
		}
		zone := types.AvailabilityZone{SubnetId: mapping.SubnetId, ZoneName: subnet.AvailabilityZone}
		if zone.LoadBalancerAddresses, err = b.checkAddresses(c, mapping); err != nil {
			return nil, "", err
		}
		vpcID, zones = *subnet.VpcId, append(zones, zone)
	}
	switch {
	case lb.Type == application && len(zones) < 2:
		err = c.Invalid("At least two subnets in two different Availability Zones must be specified")
	case len(zones) == 0:
		err = c.Invalid("At least one subnet must be specified")
	case lb.Scheme == types.LoadBalancerSchemeEnumInternetFacing && !ec2.HasInternetGateway(c, vpcID):
		err = &types.InvalidSubnetException{Message: cloud.Message("VPC %s has no internet gateway", vpcID)}
	}
	slices.SortFunc(zones, func(a, b types.AvailabilityZone) int { return cmp.Compare(*a.ZoneName, *b.ZoneName) })
	return zones, vpcID, err
}

func (b *loadBalancer) checkAddresses(c *cloud.Call, m types.SubnetMapping) ([]types.LoadBalancerAddress, error) {
	address := types.LoadBalancerAddress{AllocationId: m.AllocationId, PrivateIPv4Address: m.PrivateIPv4Address, IPv6Address: m.IPv6Address}
	switch public := b.Balancer.Scheme == types.LoadBalancerSchemeEnumInternetFacing; {
	case m.SourceNatIpv6Prefix != nil:
		return nil, c.Lacks("source NAT prefixes for load balancers")
	case address == types.LoadBalancerAddress{}:
		return nil, nil
	case b.Balancer.Type != network:
		return nil, c.Invalid("Static IP addresses are not supported for load balancers with type '%s'", b.Balancer.Type)
	case m.AllocationId != nil && !public:
		return nil, c.Invalid("Elastic IPs are not supported for load balancers with scheme 'internal'")
	case m.PrivateIPv4Address != nil && public:
		return nil, c.Invalid("You can only specify a private IPv4 address for an internal load balancer")
	case m.AllocationId != nil:
		elastic := ec2.Address(c, *m.AllocationId)
		if elastic == nil {
			return nil, &types.AllocationIdNotFoundException{Message: cloud.Message("Allocation ID '%s' not found", *m.AllocationId)}
		}
		address.IpAddress = elastic.PublicIp
	}
	return []types.LoadBalancerAddress{address}, nil
}

func (b *loadBalancer) checkSecurityGroups(c *cloud.Call, ids []string) error {
	switch {
	case len(ids) > 0 && b.Balancer.Type == gateway:
		return misconfigured("Security groups are not supported for load balancers with type 'gateway'")
	case len(ids) > 5:
		return misconfigured("A load balancer cannot have more than '5' security groups")
	}
	for _, id := range ids {
		if g := ec2.SecurityGroup(c, id); g == nil {
			return &types.InvalidSecurityGroupException{Message: cloud.Message("Security group '%s' is not valid", id)}
		} else if *g.VpcId != *b.Balancer.VpcId {
			return misconfigured("One or more security groups are invalid")
		}
	}
	return nil
}

// occupy moves the load balancer to the zones, with an interface in each. After an error it is where it was.
func (b *loadBalancer) occupy(c *cloud.Call, zones []types.AvailabilityZone) error {
	interfaces := map[string]string{}
	for _, zone := range zones {
		if id, kept := b.Interfaces[*zone.SubnetId]; kept {
			interfaces[*zone.SubnetId] = id
			continue
		}
		nic, err := ec2.Hold(c, b.holder(zone))
		if err != nil {
			releaseAllBut(c, interfaces, b.Interfaces, c.Now)
			return &types.InvalidSubnetException{Message: cloud.Message("Cannot use the subnet '%s': %v", *zone.SubnetId, err)}
		}
		interfaces[*zone.SubnetId] = *nic.NetworkInterfaceId
	}
	releaseAllBut(c, b.Interfaces, interfaces, c.After(cloud.Draining))
	b.Interfaces, b.Balancer.AvailabilityZones = interfaces, zones
	return nil
}

func releaseAllBut(c *cloud.Call, interfaces, kept map[string]string, moment time.Time) {
	for subnet, id := range interfaces {
		if kept[subnet] == "" {
			ec2.Release(c, id, moment)
		}
	}
}

func (b *loadBalancer) holder(zone types.AvailabilityZone) ec2.Holder {
	h := ec2.Holder{
		SubnetID: *zone.SubnetId, Groups: b.Balancer.SecurityGroups, Description: "ELB " + b.path(), Requester: "amazon-elb",
		PublicIP: b.Balancer.Scheme == types.LoadBalancerSchemeEnumInternetFacing,
	}
	if b.Balancer.Type != application {
		h.Requester, h.Type = "amazon-aws", ec2types.NetworkInterfaceType(b.Balancer.Type+"_load_balancer")
	}
	for _, address := range zone.LoadBalancerAddresses {
		h.AllocationID, h.PrivateIP = aws.ToString(address.AllocationId), aws.ToString(address.PrivateIPv4Address)
	}
	return h
}

func setSecurityGroups(c *cloud.Call, in *elbv2.SetSecurityGroupsInput) (*elbv2.SetSecurityGroupsOutput, error) {
	b, err := get(c, store.In(c).Balancers, loadBalancerKind, *in.LoadBalancerArn)
	if err != nil {
		return nil, err
	}
	lb, enforce := &b.Balancer, in.EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic
	switch err := cmp.Or(b.checkSecurityGroups(c, in.SecurityGroups), cloud.Enum(c, "enforceSecurityGroupInboundRulesOnPrivateLinkTraffic", enforce)); {
	case err != nil:
		return nil, err
	case len(lb.SecurityGroups) == 0:
		return nil, misconfigured("You cannot set security groups on a load balancer that was created without any")
	case len(in.SecurityGroups) == 0:
		return nil, c.Invalid("A security group must be specified")
	case enforce != "" && lb.Type != network:
		return nil, c.Invalid("Inbound rules on PrivateLink traffic can only be set for Network Load Balancers")
	case enforce != "":
		lb.EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic = new(string(enforce))
	}
	lb.SecurityGroups = in.SecurityGroups
	for _, id := range b.Interfaces {
		err = cmp.Or(err, ec2.SetGroups(c, id, in.SecurityGroups))
	}
	return &elbv2.SetSecurityGroupsOutput{SecurityGroupIds: in.SecurityGroups, EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic: enforce}, err
}

func setSubnets(c *cloud.Call, in *elbv2.SetSubnetsInput) (*elbv2.SetSubnetsOutput, error) {
	b, err := get(c, store.In(c).Balancers, loadBalancerKind, *in.LoadBalancerArn)
	if err := cmp.Or(err, cloud.Enum(c, "ipAddressType", in.IpAddressType)); err != nil {
		return nil, err
	} else if in.EnablePrefixForIpv6SourceNat != "" {
		return nil, c.Lacks("source NAT prefixes for load balancers")
	}
	addresses := cmp.Or(in.IpAddressType, b.Balancer.IpAddressType)
	zones, _, err := b.checkSubnets(c, in.Subnets, in.SubnetMappings, addresses)
	if err != nil {
		return nil, err
	}
	for i, zone := range zones {
		for _, old := range b.Balancer.AvailabilityZones {
			if b.Balancer.Type == network && *old.ZoneName == *zone.ZoneName && *old.SubnetId != *zone.SubnetId {
				return nil, misconfigured("The subnet of an Availability Zone must be removed before another is added there")
			} else if *old.SubnetId != *zone.SubnetId {
				continue
			} else if len(zone.LoadBalancerAddresses) > 0 && !reflect.DeepEqual(old, zone) {
				return nil, misconfigured("You cannot change the addresses of a subnet that the load balancer already uses")
			}
			zones[i] = old
		}
	}
	if err := b.occupy(c, zones); err != nil {
		return nil, err
	}
	b.Balancer.IpAddressType = addresses
	return &elbv2.SetSubnetsOutput{AvailabilityZones: zones, IpAddressType: addresses}, nil
}

func setAddressType(c *cloud.Call, in *elbv2.SetIpAddressTypeInput) (*elbv2.SetIpAddressTypeOutput, error) {
	b, err := get(c, store.In(c).Balancers, loadBalancerKind, *in.LoadBalancerArn)
	if err := cmp.Or(err, cloud.Enum(c, "ipAddressType", in.IpAddressType)); err != nil {
		return nil, err
	}
	if _, _, err := b.checkSubnets(c, slices.Collect(maps.Keys(b.Interfaces)), nil, in.IpAddressType); err != nil {
		return nil, err
	}
	b.Balancer.IpAddressType = in.IpAddressType
	return &elbv2.SetIpAddressTypeOutput{IpAddressType: in.IpAddressType}, nil
}
