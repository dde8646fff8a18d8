package ec2

import (
	"errors"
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

// belongsToAWS reports whether AWS keeps a route up itself, or does so for another resource.
func belongsToAWS(c *native.Call, table types.RouteTable, r types.Route) (bool, error) {
	gateway := aws.ToString(r.GatewayId)
	toEndpoint := r.DestinationPrefixListId != nil && strings.HasPrefix(gateway, "vpce-")
	if gateway == localTarget || gateway == "VpcLattice" || propagated(r) || toEndpoint {
		return true, nil
	}
	if r.NetworkInterfaceId == nil {
		return false, nil
	}
	// A service such as FSx routes to an interface of the user's account that is attached to a machine of its own.
	nic, err := interfacesByID.Get(c, "", *r.NetworkInterfaceId)
	switch {
	case errors.Is(err, native.ErrGone):
		return false, nil
	case retry.Withheld(err) && aws.ToString(r.InstanceOwnerId) == aws.ToString(table.OwnerId):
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
