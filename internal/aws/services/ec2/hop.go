package ec2

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

// hop is a route, whichever arguments spell it: where traffic is bound, and where it goes next.
type hop struct {
	destination string
	target      string // An id, or "local".
	// request holds both as the configuration gave them.
	request *ec2.CreateRouteInput
}

const localTarget = "local"

// routeTargets are the targets that every kind of route has.
type routeTargets struct {
	CoreNetworkARN         string `tf:"core_network_arn"`
	EgressOnlyGatewayID    string `tf:"egress_only_gateway_id" api:"EgressOnlyInternetGatewayId"`
	GatewayID              string `tf:"gateway_id"`
	NATGatewayID           string `tf:"nat_gateway_id"`
	TransitGatewayID       string `tf:"transit_gateway_id"`
	VPCEndpointID          string `tf:"vpc_endpoint_id"`
	VPCPeeringConnectionID string `tf:"vpc_peering_connection_id"`
}

func destinationsIn(in *ec2.CreateRouteInput) []*string {
	return slices.DeleteFunc([]*string{in.DestinationCidrBlock, in.DestinationIpv6CidrBlock, in.DestinationPrefixListId},
		func(s *string) bool { return s == nil })
}

func targetsIn(in *ec2.CreateRouteInput) []*string {
	return slices.DeleteFunc([]*string{
		in.CarrierGatewayId, in.CoreNetworkArn, in.EgressOnlyInternetGatewayId, in.GatewayId, in.LocalGatewayId, in.NatGatewayId,
		in.TransitGatewayId, in.VpcEndpointId, in.VpcPeeringConnectionId, in.InstanceId, in.NetworkInterfaceId,
	}, func(s *string) bool { return s == nil })
}

// canonicalRange spells an address range as EC2 reports it, and leaves any other text alone.
func canonicalRange(text string) string {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix.Masked().String()
	}
	return text
}

func hopOf[Route any](route *Route) hop {
	in := model.ToAPI[ec2.CreateRouteInput](route)
	return hop{canonicalRange(aws.ToString(cmp.Or(destinationsIn(in)...))), aws.ToString(cmp.Or(targetsIn(in)...)), in}
}

func destinationOf(r types.Route) string {
	return canonicalRange(aws.ToString(cmp.Or(r.DestinationCidrBlock, r.DestinationIpv6CidrBlock, r.DestinationPrefixListId)))
}

// routeTo finds a table's route to a destination. One that was propagated is no one's to manage.
func routeTo(table types.RouteTable, destination string) (types.Route, bool) {
	for _, r := range table.Routes {
		if destinationOf(r) == destination && !propagated(r) {
			return r, true
		}
	}
	return types.Route{}, false
}

// is compares targets by id alone, since AWS takes some under one name and reports them under another.
func (h hop) is(r types.Route) bool {
	return h.destination == destinationOf(r) && slices.ContainsFunc([]*string{
		r.CarrierGatewayId, r.CoreNetworkArn, r.EgressOnlyInternetGatewayId, r.GatewayId, r.LocalGatewayId, r.NatGatewayId,
		r.TransitGatewayId, r.VpcPeeringConnectionId, r.InstanceId, r.NetworkInterfaceId,
	}, func(id *string) bool { return id != nil && *id == h.target })
}

// moveEndpoint files a VPC endpoint, which AWS reports as a gateway, under its own argument.
func (t *routeTargets) moveEndpoint() {
	t.VPCEndpointID = ""
	if strings.HasPrefix(t.GatewayID, "vpce-") {
		t.GatewayID, t.VPCEndpointID = "", t.GatewayID
	}
}

// targetNotReady is for targets that the plugin or another stack makes, so that there is no telling whether they are new.
var targetNotReady = []retry.Rule{
	{Code: "InvalidTransitGatewayID.NotFound", Because: "the transit gateway, or its attachment to the VPC, is not ready"},
	targetBusy,
}

var targetBusy = retry.Rule{Code: "InvalidParameterException", Because: "the route's target is not ready"}

func (h hop) create(c *native.Call, tableID string) error {
	if h.target == localTarget {
		return fmt.Errorf("AWS makes the local route of each of a VPC's ranges itself, and takes no other. Import the route to %s, or remove it", h.destination)
	}
	in := *h.request
	in.RouteTableId = &tableID
	return retry.Send(c, Client(c).CreateRoute, &in, append(whileNew(c, tableID, h.target), targetNotReady...)...)
}

func (h hop) replace(c *native.Call, tableID string) error {
	r := h.request
	in := &ec2.ReplaceRouteInput{
		RouteTableId: &tableID, DestinationCidrBlock: r.DestinationCidrBlock, DestinationIpv6CidrBlock: r.DestinationIpv6CidrBlock,
		DestinationPrefixListId: r.DestinationPrefixListId, CarrierGatewayId: r.CarrierGatewayId, CoreNetworkArn: r.CoreNetworkArn,
		EgressOnlyInternetGatewayId: r.EgressOnlyInternetGatewayId, GatewayId: r.GatewayId, InstanceId: r.InstanceId, LocalGatewayId: r.LocalGatewayId,
		NatGatewayId: r.NatGatewayId, NetworkInterfaceId: r.NetworkInterfaceId, TransitGatewayId: r.TransitGatewayId,
		VpcEndpointId: r.VpcEndpointId, VpcPeeringConnectionId: r.VpcPeeringConnectionId,
	}
	if h.target == localTarget {
		in.GatewayId, in.LocalTarget = nil, new(true)
	}
	return retry.Send(c, Client(c).ReplaceRoute, in, append(whileNew(c, h.target), targetNotReady...)...)
}

// removeRoute deletes a route. One that came with the table cannot go, and is made local again.
func removeRoute(c *native.Call, tableID string, r types.Route) (err error) {
	switch {
	case aws.ToString(r.GatewayId) == localTarget:
	case r.Origin == types.RouteOriginCreateRouteTable:
		_, err = Client(c).ReplaceRoute(c, &ec2.ReplaceRouteInput{
			RouteTableId: &tableID, DestinationCidrBlock: r.DestinationCidrBlock, DestinationIpv6CidrBlock: r.DestinationIpv6CidrBlock, LocalTarget: new(true),
		})
	default:
		err = retry.Send(c, Client(c).DeleteRoute, &ec2.DeleteRouteInput{
			RouteTableId: &tableID, DestinationCidrBlock: r.DestinationCidrBlock,
			DestinationIpv6CidrBlock: r.DestinationIpv6CidrBlock, DestinationPrefixListId: r.DestinationPrefixListId,
		}, targetBusy)
	}
	return retry.Ignore(err, "InvalidRoute.NotFound", notFound["rtb"])
}

func awaitHops(c *native.Call, tableID string, hops ...hop) (types.RouteTable, error) {
	return await(c, routeTables, tableID, func(table types.RouteTable) (string, error) {
		for _, h := range hops {
			if !slices.ContainsFunc(table.Routes, h.is) {
				return "EC2 does not show the route to " + h.destination + " yet", nil
			}
		}
		return "", nil
	})
}
