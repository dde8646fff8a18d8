package elbv2

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"time"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/ec2"
)

func loadBalancerOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(createLoadBalancer, "Name"), cloud.Read(describeLoadBalancers), cloud.Write(deleteLoadBalancer, "LoadBalancerArn"),
		cloud.Write(setSecurityGroups, "LoadBalancerArn", "SecurityGroups"), cloud.Write(setSubnets, "LoadBalancerArn"),
		cloud.Write(setAddressType, "LoadBalancerArn", "IpAddressType"), cloud.Read(describeCapacityReservation, "LoadBalancerArn"),
	}
}

type loadBalancer struct {
	Balancer types.LoadBalancer
	ActiveAt time.Time
	// Attributes holds those that were set. The rest are at their defaults.
	Attributes map[string]string
	// Interfaces holds the id of the network interface in each subnet.
	Interfaces map[string]string
}

const (
	application = types.LoadBalancerTypeEnumApplication
	network     = types.LoadBalancerTypeEnumNetwork
	gateway     = types.LoadBalancerTypeEnumGateway
)

var arnSegments = map[types.LoadBalancerTypeEnum]string{application: "app", network: "net", gateway: "gwy"}

// path is the end of the load balancer's ARN, such as app/web/50dc6c495c0c9188.
func (b *loadBalancer) path() string {
	_, path, _ := strings.Cut(*b.Balancer.LoadBalancerArn, ":"+loadBalancerKind+"/")
	return path
}

func namedLoadBalancer(c *cloud.Call, in cloud.Input) (*loadBalancer, error) {
	return get(c, store.In(c).Balancers, loadBalancerKind, cloud.Field[string](in, "LoadBalancerArn"))
}

func (b *loadBalancer) view(c *cloud.Call) types.LoadBalancer {
	view := b.Balancer
	view.State = &types.LoadBalancerState{Code: types.LoadBalancerStateEnumProvisioning}
	if c.Reached(b.ActiveAt) {
		view.State.Code = types.LoadBalancerStateEnumActive
	}
	return view
}

func (r *region) loadBalancersNamed(name string) []*loadBalancer {
	return where(r.Balancers, func(b *loadBalancer) bool { return *b.Balancer.LoadBalancerName == name })
}

func checkLoadBalancer(c *cloud.Call, in *elbv2.CreateLoadBalancerInput) error {
	switch {
	case in.CustomerOwnedIpv4Pool != nil || in.IpamPools != nil || in.EnablePrefixForIpv6SourceNat != "":
		return c.Lacks("address pools and source NAT prefixes for load balancers")
	case strings.HasPrefix(*in.Name, "internal-"):
		return c.Invalid("The load balancer name '%s' cannot begin with 'internal-'", *in.Name)
	case in.Type == gateway && in.Scheme != "":
		return c.Invalid("Scheme is not supported for Gateway Load Balancers.")
	}
	return cmp.Or(checkName(c, "load balancer", *in.Name), cloud.Enum(c, "type", in.Type),
		cloud.Enum(c, "scheme", in.Scheme), cloud.Enum(c, "ipAddressType", in.IpAddressType))
}

func createLoadBalancer(c *cloud.Call, in *elbv2.CreateLoadBalancerInput) (*elbv2.CreateLoadBalancerOutput, error) {
	r := store.In(c)
	tags, err := newTags(c, in.Tags)
	if err := cmp.Or(checkLoadBalancer(c, in), err); err != nil {
		return nil, err
	}
	b := &loadBalancer{ActiveAt: c.After(cloud.Provisioning), Attributes: map[string]string{}, Interfaces: map[string]string{}}
	lb := &b.Balancer
	*lb = types.LoadBalancer{
		LoadBalancerName: in.Name, Type: cmp.Or(in.Type, application),
		IpAddressType: cmp.Or(in.IpAddressType, types.IpAddressTypeIpv4), CreatedTime: new(c.Now),
	}
	if lb.Type != gateway {
		lb.Scheme = cmp.Or(in.Scheme, types.LoadBalancerSchemeEnumInternetFacing)
	}
	zones, vpcID, err := b.checkSubnets(c, in.Subnets, in.SubnetMappings, lb.IpAddressType)
	if err != nil {
		return nil, err
	}
	lb.VpcId, lb.SecurityGroups = &vpcID, in.SecurityGroups
	if len(lb.SecurityGroups) == 0 && lb.Type == application {
		lb.SecurityGroups = []string{*ec2.SecurityGroupNamed(c, vpcID, "default").GroupId}
	}
	if err := b.checkSecurityGroups(c, lb.SecurityGroups); err != nil {
		return nil, err
	}
	if named := r.loadBalancersNamed(*in.Name); len(named) > 0 {
		other := named[0]
		if !other.sameSettings(lb, zones) {
			return nil, &types.DuplicateLoadBalancerNameException{Message: cloud.Message(
				"A load balancer with the same name '%s' exists, but with different settings", *in.Name)}
		}
		return &elbv2.CreateLoadBalancerOutput{LoadBalancers: []types.LoadBalancer{other.view(c)}}, nil
	}
	b.identify(c)
	if err := b.occupy(c, zones); err != nil {
		return nil, err
	}
	r.Balancers[*lb.LoadBalancerArn], r.Tags[*lb.LoadBalancerArn] = b, tags
	return &elbv2.CreateLoadBalancerOutput{LoadBalancers: []types.LoadBalancer{b.view(c)}}, nil
}

func (b *loadBalancer) sameSettings(lb *types.LoadBalancer, zones []types.AvailabilityZone) bool {
	own := b.Balancer
	return own.Type == lb.Type && own.Scheme == lb.Scheme && own.IpAddressType == lb.IpAddressType && reflect.DeepEqual(own.AvailabilityZones, zones) &&
		slices.Equal(slices.Sorted(slices.Values(own.SecurityGroups)), slices.Sorted(slices.Values(lb.SecurityGroups)))
}

// identify gives a new load balancer its ARN and its name in DNS.
func (b *loadBalancer) identify(c *cloud.Call) {
	lb, id := &b.Balancer, c.Hex(16)
	name := *lb.LoadBalancerName
	lb.LoadBalancerArn = new(c.ARN(service, strings.Join([]string{loadBalancerKind, arnSegments[lb.Type], name, id}, "/")))
	switch {
	case lb.Type == gateway:
		return
	case lb.Type == network:
		lb.DNSName = new(fmt.Sprintf("%s-%s.elb.%s.amazonaws.com", name, id, c.Region))
	case lb.Scheme == types.LoadBalancerSchemeEnumInternal:
		lb.DNSName = new(fmt.Sprintf("internal-%s-%s.%s.elb.amazonaws.com", name, c.Digits(10), c.Region))
	default:
		lb.DNSName = new(fmt.Sprintf("%s-%s.%s.elb.amazonaws.com", name, c.Digits(10), c.Region))
	}
	lb.CanonicalHostedZoneId = new(fmt.Sprintf("ZSANDBOX%08X", crc32.ChecksumIEEE([]byte(c.Region+string(lb.Type)))))
}

func describeLoadBalancers(c *cloud.Call, in *elbv2.DescribeLoadBalancersInput) (*elbv2.DescribeLoadBalancersOutput, error) {
	r := store.In(c)
	found, err := getAll(c, r.Balancers, loadBalancerKind, in.LoadBalancerArns)
	switch {
	case len(in.Names) > 0 && len(in.LoadBalancerArns) > 0:
		return nil, c.Invalid("Load balancer names and load balancer ARNs cannot be specified at the same time")
	case err != nil:
		return nil, err
	case len(in.Names)+len(in.LoadBalancerArns) == 0:
		found = cloud.Sorted(r.Balancers)
	}
	for _, name := range in.Names {
		named := r.loadBalancersNamed(name)
		if len(named) == 0 {
			var notFound error = &types.LoadBalancerNotFoundException{Message: cloud.Message("Load balancers '[%s]' not found", name)}
			return nil, cmp.Or(checkName(c, "load balancer", name), notFound)
		}
		found = append(found, named...)
	}
	found, next, err := page(c, found, (*loadBalancer).path, in.Marker, in.PageSize)
	views := cloud.Map(found, func(b *loadBalancer) types.LoadBalancer { return b.view(c) })
	return &elbv2.DescribeLoadBalancersOutput{LoadBalancers: views, NextMarker: next}, err
}

// deleteLoadBalancer leaves the interfaces behind for a while, as AWS does.
func deleteLoadBalancer(c *cloud.Call, in *elbv2.DeleteLoadBalancerInput) (*elbv2.DeleteLoadBalancerOutput, error) {
	r, arn := store.In(c), *in.LoadBalancerArn
	b, err := get(c, r.Balancers, loadBalancerKind, arn)
	switch {
	case kindOf(arn) != loadBalancerKind:
		return nil, err
	case b == nil:
		return nil, nil
	case b.Attributes[deletionProtection] == "true":
		return nil, notPermitted("Load balancer '%s' cannot be deleted because deletion protection is enabled", arn)
	}
	for _, l := range r.listenersOf(arn) {
		r.removeListener(*l.Listener.ListenerArn)
	}
	for _, id := range b.Interfaces {
		ec2.Release(c, id, c.After(cloud.Draining))
	}
	delete(r.Balancers, arn)
	delete(r.Tags, arn)
	return nil, nil
}

// describeCapacityReservation reports none, since the sandbox lacks the call that makes one.
func describeCapacityReservation(c *cloud.Call, in *elbv2.DescribeCapacityReservationInput) (*elbv2.DescribeCapacityReservationOutput, error) {
	_, err := get(c, store.In(c).Balancers, loadBalancerKind, *in.LoadBalancerArn)
	return &elbv2.DescribeCapacityReservationOutput{DecreaseRequestsRemaining: new(int32(2))}, err
}
