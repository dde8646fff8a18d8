package elb

import (
	"cmp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/ec2"
)

// place is a subnet that a load balancer is in, with its interface there.
type place struct{ SubnetID, Zone, InterfaceID string }

func (b *loadBalancer) subnets() []string {
	return slices.Sorted(slices.Values(cloud.Map(b.Places, func(p place) string { return p.SubnetID })))
}

func (b *loadBalancer) zones() []string {
	return slices.Sorted(slices.Values(cloud.Map(b.Places, func(p place) string { return p.Zone })))
}

func defaultSubnets(c *cloud.Call, zones []string) (ids []string, err error) {
	for _, zone := range zones {
		subnet := ec2.DefaultSubnet(c, zone)
		if subnet == nil {
			return nil, c.Invalid("Default subnet not found in %s", zone)
		}
		ids = append(ids, *subnet.SubnetId)
	}
	return ids, nil
}

// newPlaces checks the subnets, and gives those that the load balancer is not in yet.
func (b *loadBalancer) newPlaces(c *cloud.Call, subnetIDs []string) (places []place, err error) {
	vpcID := aws.ToString(b.Description.VPCId)
	for _, id := range subnetIDs {
		subnet, all := ec2.Subnet(c, id), slices.Concat(b.Places, places)
		switch {
		case subnet == nil:
			return nil, &types.SubnetNotFoundException{Message: cloud.Message("One or more subnets not found: %s", id)}
		case slices.ContainsFunc(all, func(p place) bool { return p.SubnetID == id }):
			continue
		case vpcID != "" && vpcID != *subnet.VpcId:
			return nil, misconfigured("The subnets must all be in the load balancer's VPC")
		case slices.ContainsFunc(all, func(p place) bool { return p.Zone == *subnet.AvailabilityZone }):
			return nil, misconfigured("ELB cannot be attached to multiple subnets in the same AZ.")
		case *b.Description.Scheme == internetFacing && !ec2.HasInternetGateway(c, *subnet.VpcId):
			return nil, &types.InvalidSubnetException{Message: cloud.Message("VPC %s has no internet gateway", *subnet.VpcId)}
		}
		vpcID, places = *subnet.VpcId, append(places, place{SubnetID: id, Zone: *subnet.AvailabilityZone})
	}
	return places, nil
}

// occupy adds the places, or none of them after an error.
func (b *loadBalancer) occupy(c *cloud.Call, places []place) error {
	d := b.Description
	for i, p := range places {
		nic, err := ec2.Hold(c, ec2.Holder{
			SubnetID: p.SubnetID, Groups: d.SecurityGroups, Description: "ELB " + *d.LoadBalancerName,
			Requester: "amazon-elb", PublicIP: *d.Scheme == internetFacing,
		})
		if err != nil {
			release(c, places[:i], c.Now)
			return &types.InvalidSubnetException{Message: cloud.Message("Cannot use the subnet %s: %v", p.SubnetID, err)}
		}
		places[i].InterfaceID = *nic.NetworkInterfaceId
	}
	b.Places = append(b.Places, places...)
	return nil
}

func release(c *cloud.Call, places []place, moment time.Time) {
	for _, p := range places {
		ec2.Release(c, p.InterfaceID, moment)
	}
}

func join(c *cloud.Call, name string, subnetIDs []string) (*loadBalancer, error) {
	b, err := get(c, name)
	if err != nil {
		return nil, err
	}
	places, err := b.newPlaces(c, subnetIDs)
	if err != nil {
		return nil, err
	}
	return b, b.occupy(c, places)
}

func leave(c *cloud.Call, name string, leaving func(place) bool) (*loadBalancer, error) {
	b, err := get(c, name)
	if err != nil {
		return nil, err
	}
	for _, p := range b.Places {
		if leaving(p) {
			ec2.Release(c, p.InterfaceID, c.After(cloud.Draining))
		}
	}
	b.Places = slices.DeleteFunc(b.Places, leaving)
	return b, nil
}

func attachSubnets(c *cloud.Call, in *elb.AttachLoadBalancerToSubnetsInput) (*elb.AttachLoadBalancerToSubnetsOutput, error) {
	b, err := join(c, *in.LoadBalancerName, in.Subnets)
	if err != nil {
		return nil, err
	}
	return &elb.AttachLoadBalancerToSubnetsOutput{Subnets: b.subnets()}, nil
}

func detachSubnets(c *cloud.Call, in *elb.DetachLoadBalancerFromSubnetsInput) (*elb.DetachLoadBalancerFromSubnetsOutput, error) {
	b, err := leave(c, *in.LoadBalancerName, func(p place) bool { return slices.Contains(in.Subnets, p.SubnetID) })
	if err != nil {
		return nil, err
	}
	return &elb.DetachLoadBalancerFromSubnetsOutput{Subnets: b.subnets()}, nil
}

func enableZones(c *cloud.Call, in *elb.EnableAvailabilityZonesForLoadBalancerInput) (*elb.EnableAvailabilityZonesForLoadBalancerOutput, error) {
	subnetIDs, err := defaultSubnets(c, in.AvailabilityZones)
	if err != nil {
		return nil, err
	}
	b, err := join(c, *in.LoadBalancerName, subnetIDs)
	if err != nil {
		return nil, err
	}
	return &elb.EnableAvailabilityZonesForLoadBalancerOutput{AvailabilityZones: b.zones()}, nil
}

func disableZones(
	c *cloud.Call, b *loadBalancer, in *elb.DisableAvailabilityZonesForLoadBalancerInput,
) (*elb.DisableAvailabilityZonesForLoadBalancerOutput, error) {
	if !slices.ContainsFunc(b.zones(), func(zone string) bool { return !slices.Contains(in.AvailabilityZones, zone) }) {
		return nil, c.Invalid("Cannot remove all AvailabilityZones from LoadBalancer %s", *in.LoadBalancerName)
	}
	_, err := leave(c, *in.LoadBalancerName, func(p place) bool { return slices.Contains(in.AvailabilityZones, p.Zone) })
	return &elb.DisableAvailabilityZonesForLoadBalancerOutput{AvailabilityZones: b.zones()}, err
}

func (b *loadBalancer) checkSecurityGroups(c *cloud.Call, ids []string) error {
	for _, id := range ids {
		if g := ec2.SecurityGroup(c, id); g == nil || *g.VpcId != *b.Description.VPCId {
			return &types.InvalidSecurityGroupException{Message: cloud.Message("One or more security groups are invalid: %s", id)}
		}
	}
	return c.Count("securityGroups", len(ids), 1, 5)
}

func applySecurityGroups(c *cloud.Call, in *elb.ApplySecurityGroupsToLoadBalancerInput) (*elb.ApplySecurityGroupsToLoadBalancerOutput, error) {
	b, err := get(c, *in.LoadBalancerName)
	if err != nil {
		return nil, err
	} else if err := b.checkSecurityGroups(c, in.SecurityGroups); err != nil {
		return nil, err
	}
	b.Description.SecurityGroups = in.SecurityGroups
	for _, p := range b.Places {
		err = cmp.Or(err, ec2.SetGroups(c, p.InterfaceID, in.SecurityGroups))
	}
	return &elb.ApplySecurityGroupsToLoadBalancerOutput{SecurityGroups: in.SecurityGroups}, err
}
