package ec2

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/sandbox/cloud"
)

// This file is what other models use. What its functions return is for reading only.

// Subnet looks a subnet up, or gives nil.
func Subnet(c *cloud.Call, id string) *types.Subnet { return networkOf(c).Subnets[id] }

// DefaultSubnet gives the default VPC's subnet in a zone, or nil.
func DefaultSubnet(c *cloud.Call, zone string) *types.Subnet {
	return networkOf(c).Subnets.find(func(s *types.Subnet) bool { return *s.DefaultForAz && *s.AvailabilityZone == zone })
}

// SecurityGroup looks a group up, without its rules, or gives nil.
func SecurityGroup(c *cloud.Call, id string) *types.SecurityGroup { return networkOf(c).Groups[id] }

// SecurityGroupNamed looks a group up by its name, such as "default", or gives nil.
func SecurityGroupNamed(c *cloud.Call, vpcID, name string) *types.SecurityGroup {
	return networkOf(c).securityGroupNamed(vpcID, name)
}

// VPC looks a VPC up, or gives nil.
func VPC(c *cloud.Call, id string) *types.Vpc {
	if v := networkOf(c).VPCs[id]; v != nil {
		return &v.VPC
	}
	return nil
}

// Address looks an Elastic IP address up by its allocation id, or gives nil.
func Address(c *cloud.Call, id string) *types.Address { return networkOf(c).Addresses[id] }

// HasInternetGateway reports whether one is attached to the VPC.
func HasInternetGateway(c *cloud.Call, vpcID string) bool {
	return networkOf(c).internetGatewayOf(vpcID) != nil
}

// Holder describes the network interface of a task, instance or load balancer.
type Holder struct {
	SubnetID string
	Groups   []string
	// Description names the holder, as AWS does: a task's is the ARN of its attachment,
	// "arn:aws:ecs:REGION:ACCOUNT:attachment/UUID", and a load balancer's is "ELB app/NAME/ID".
	Description string
	// Requester is the service that manages the interface, such as "amazon-elb". An instance's has none.
	Requester  string
	InstanceID string
	Type       types.NetworkInterfaceType // The default is "interface".
	PrivateIP  string                     // The default is the first free one.
	// PublicIP maps a public address, which keeps the VPC's internet gateway attached.
	PublicIP bool
	// AllocationID maps that Elastic IP address instead.
	AllocationID string
}

// Hold makes an interface. Until it is released, its subnet and groups cannot be deleted.
// The error is EC2's, for a subnet or group that is missing, in another VPC, or full.
func Hold(c *cloud.Call, h Holder) (*types.NetworkInterface, error) {
	n := networkOf(c)
	address := n.Addresses[h.AllocationID]
	if h.AllocationID != "" && address == nil {
		return nil, addressKind.absent(c, h.AllocationID)
	} else if address != nil && address.AssociationId != nil {
		return nil, c.Error("Resource.AlreadyAssociated", "Elastic IP address [%s] is already associated", h.AllocationID)
	}
	nic, err := n.addInterface(c, h, nil)
	switch {
	case err != nil:
	case address != nil:
		bind(c, address, nic)
	case h.PublicIP:
		nic.Association = &types.NetworkInterfaceAssociation{PublicIp: new(n.newPublicIP(c)), IpOwnerId: new("amazon")}
	}
	return nic, err
}

// SetGroups replaces the security groups of an interface.
func SetGroups(c *cloud.Call, interfaceID string, ids []string) error {
	n := networkOf(c)
	nic, err := n.Interfaces.get(c, interfaceKind, interfaceID)
	if err != nil {
		return err
	}
	groups, err := n.groupIdentifiers(c, n.Subnets[*nic.SubnetId], ids)
	if err == nil {
		nic.Groups = groups
	}
	return err
}

// Release lets go of an interface, which disappears at the given moment: c.Now, or the end of a
// lag. EC2 sees to that itself, so the holder's model need not be called again. Of two moments
// the earlier counts, and an interface that is already gone is no error.
func Release(c *cloud.Call, interfaceID string, moment time.Time) {
	n := networkOf(c)
	if due, ok := n.Releases[interfaceID]; n.Interfaces[interfaceID] != nil && (!ok || moment.Before(due)) {
		n.Releases[interfaceID] = moment
	}
}
