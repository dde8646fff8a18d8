package elbv2

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
	"berth/internal/aws/services/ec2"
	"berth/internal/provider"
)

// A Network Load Balancer gets another subnet or address in a zone only by leaving the zone and entering it again.

const (
	// leavingTime is the longest that AWS says it takes to leave a zone.
	leavingTime = 3 * time.Minute
	// swapTime bounds one zone's swap, on top of the update's timeout.
	swapTime = 15 * time.Minute
)

// placement holds a load balancer's subnet and addresses in each zone.
type placement map[string]subnetMapping

func (m subnetMapping) same(other subnetMapping) bool {
	m.OutpostID = other.OutpostID
	return m == other
}

// cannotRemap reports whether no series of swaps leads to the planned mappings.
func cannotRemap(old, planned []subnetMapping) bool {
	for _, before := range old {
		for _, after := range planned {
			onlyZone := len(old) == 1 && len(planned) == 1 && before.SubnetID == after.SubnetID && !before.same(after)
			addressMoves := before.AllocationID != "" && before.AllocationID == after.AllocationID && before.SubnetID != after.SubnetID
			if onlyZone || addressMoves && (len(old) == 1 || keepsSubnet(planned, before.SubnetID) || keepsSubnet(old, after.SubnetID)) {
				return true
			}
		}
	}
	return false
}

func keepsSubnet(mappings []subnetMapping, id string) bool {
	return slices.ContainsFunc(mappings, func(m subnetMapping) bool { return m.SubnetID == id })
}

func setSubnets(c *native.Call, b *loadBalancer) error {
	in := &elbv2.SetSubnetsInput{LoadBalancerArn: &b.ID, Subnets: b.Subnets}
	if c.Configured("subnet_mapping") {
		in.Subnets, in.SubnetMappings = nil, model.ToAPIList[types.SubnetMapping](b.SubnetMappings)
	}
	return retry.Send(c, Client(c).SetSubnets, in, b.whileNetworkIsNew(c)...)
}

// swapZones deals with the zones in which a Network Load Balancer's subnet or address changes. It takes them
// one at a time, so that the others go on serving.
func swapZones(c *native.Call, b *loadBalancer) error {
	now, wanted, err := placements(c, b)
	if err != nil {
		return err
	}
	for _, zone := range slices.Sorted(maps.Keys(wanted)) {
		if before, occupied := now[zone]; !occupied || before.same(wanted[zone]) {
			continue
		}
		if provider.RunOf(c).Stopped() {
			return provider.ErrStopped
		}
		if err := swapZone(c, b, now, wanted, zone); err != nil {
			return err
		}
	}
	return nil
}

// placements gives where the load balancer is, and where it is to be. The latter lacks a subnet whose zone cannot be told.
func placements(c *native.Call, b *loadBalancer) (now, wanted placement, _ error) {
	found, err := loadBalancers.Get(c, "", b.ID)
	if err != nil {
		return nil, nil, err
	}
	now, wanted = placement{}, placement{}
	zones := map[string]string{}
	_, mappings := placesOf(found)
	for i, zone := range found.AvailabilityZones {
		now[aws.ToString(zone.ZoneName)], zones[mappings[i].SubnetID] = mappings[i], aws.ToString(zone.ZoneName)
	}
	mappings = b.SubnetMappings
	if !c.Configured("subnet_mapping") {
		mappings = nil
		for _, id := range b.Subnets {
			mapping := now[zones[id]] // A subnet that stays keeps its addresses.
			mapping.SubnetID = id
			mappings = append(mappings, mapping)
		}
	}
	for _, mapping := range mappings {
		zone, known := zones[mapping.SubnetID]
		if !known {
			zone, err = ec2.ZoneOf(c, mapping.SubnetID)
			if retry.Withheld(err) || errors.Is(err, native.ErrGone) {
				continue
			} else if err != nil {
				return nil, nil, err
			}
		}
		wanted[zone] = mapping
	}
	return now, wanted, nil
}

// swapZone keeps now up to date. Once it has begun, neither Ctrl-C nor the timeout leaves the zone empty.
func swapZone(outer *native.Call, b *loadBalancer, now, wanted placement, zone string) error {
	c, cancel := outer.Prolonged(swapTime)
	defer cancel()
	run := provider.RunOf(c)
	run.Stop = nil
	c.Context = provider.WithRun(c.Context, run)

	before := now[zone]
	delete(now, zone)
	if len(now) == 0 { // The zones that are new must serve meanwhile.
		maps.Copy(now, wanted)
		delete(now, zone)
	}
	if len(now) == 0 {
		return fmt.Errorf("a Network Load Balancer must leave %s to get another subnet there, and it has no other zone. "+
			"Add a subnet in another zone, or replace the load balancer with -replace", zone)
	}
	if err := occupy(c, b, now); err != nil {
		return err
	}
	ec2.AwaitInterfacesGone(c, "ELB "+balancerSuffix(b.ID), before.SubnetID)

	stillLeaving := retry.Rule{Code: "InvalidConfigurationRequest", Because: "the load balancer is still leaving " + zone, For: leavingTime}
	now[zone] = wanted[zone]
	err := occupy(c, b, now, stillLeaving)
	if err != nil {
		now[zone] = before
		return errors.Join(err, occupy(c, b, now))
	}
	return nil
}

func occupy(c *native.Call, b *loadBalancer, places placement, rules ...retry.Rule) error {
	in := &elbv2.SetSubnetsInput{LoadBalancerArn: &b.ID}
	for _, zone := range slices.Sorted(maps.Keys(places)) {
		in.SubnetMappings = append(in.SubnetMappings, *model.ToAPI[types.SubnetMapping](new(places[zone])))
	}
	if err := retry.Send(c, Client(c).SetSubnets, in, append(rules, b.whileNetworkIsNew(c)...)...); err != nil {
		return err
	}
	return awaitBalancer(c, b.ID)
}
