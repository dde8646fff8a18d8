package ec2

import (
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

// propagated reports whether a VPN gateway or a route server put the route there, and keeps it up.
func propagated(r types.Route) bool {
	return r.Origin == types.RouteOriginEnableVgwRoutePropagation || r.Origin == types.RouteOriginAdvertisement
}

// noteInterfaces lists the network interfaces that the configuration routes to. State alone cannot tell,
// since a table with no route blocks has all that a read found.
const noteInterfaces = "interfaces"

func noteConfiguredInterfaces(c *native.Call, hops []hop) {
	var ids []string
	for _, h := range hops {
		if h.request.NetworkInterfaceId != nil {
			ids = append(ids, h.target)
		}
	}
	c.Note(noteInterfaces, strings.Join(ids, " "))
}

// belongsToAWS reports whether AWS keeps a route up itself, or does so for another resource.
func belongsToAWS(c *native.Call, table types.RouteTable, r types.Route, onRecord bool) (bool, error) {
	gateway := aws.ToString(r.GatewayId)
	toEndpoint := r.DestinationPrefixListId != nil && strings.HasPrefix(gateway, "vpce-")
	if gateway == localTarget || gateway == "VpcLattice" || propagated(r) || toEndpoint {
		return !onRecord, nil
	}
	if r.NetworkInterfaceId == nil || onRecord && slices.Contains(strings.Fields(c.Noted(noteInterfaces)), *r.NetworkInterfaceId) {
		return false, nil
	}
	// A service such as FSx routes to an interface of the user's account that is attached to a machine of its own.
	nic, err := interfacesByID.Get(c, "", *r.NetworkInterfaceId)
	switch {
	case errors.Is(err, native.ErrGone):
		return false, nil
	case retry.Withheld(err) && (onRecord || aws.ToString(r.InstanceOwnerId) == aws.ToString(table.OwnerId)):
		return false, nil
	case retry.Withheld(err):
		c.Warn("Cannot tell whose a route is", "The route to %s through %s is left alone, since an AWS service may own it. %s",
			destinationOf(r), *r.NetworkInterfaceId, retry.Describe(err))
		return true, nil
	case err != nil:
		return false, err
	}
	return nic.Attachment != nil && nic.OwnerId != nil && aws.ToString(nic.Attachment.InstanceOwnerId) != *nic.OwnerId, nil
}
