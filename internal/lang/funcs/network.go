package funcs

import (
	"fmt"
	"math/big"
	"net"
	"regexp"

	"github.com/apparentlymart/go-cidr/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

// The language reads 010.0.0.0 as decimal, as Go did before it began to refuse leading zeros.
var leadingZeros = regexp.MustCompile(`\b0+([0-9a-fA-F])`)

func unpadded(address string) string { return leadingZeros.ReplaceAllString(address, "$1") }

func parseNetwork(prefix string) (*net.IPNet, error) {
	_, network, err := net.ParseCIDR(unpadded(prefix))
	if err != nil {
		return nil, &net.ParseError{Type: "CIDR address", Text: prefix}
	}
	return network, nil
}

func networkOf(arg cty.Value) (*net.IPNet, error) {
	network, err := parseNetwork(arg.AsString())
	if err != nil {
		return nil, fmt.Errorf("the prefix is not in CIDR notation: %w", err)
	}
	return network, nil
}

var cidrHostFunc = returning(cty.String, params{param("prefix", cty.String), param("hostnum", cty.Number)},
	func(args []cty.Value) (cty.Value, error) {
		var number big.Int
		if err := gocty.FromCtyValue(args[1], &number); err != nil {
			return cty.NilVal, err
		}
		network, err := networkOf(args[0])
		if err != nil {
			return cty.NilVal, err
		}
		host, err := cidr.HostBig(network, &number)
		return cty.StringVal(host.String()), err
	})

var cidrNetmaskFunc = returning(cty.String, texts("prefix"), func(args []cty.Value) (cty.Value, error) {
	network, err := networkOf(args[0])
	if err != nil {
		return cty.NilVal, err
	}
	if network.IP.To4() == nil {
		return cty.NilVal, fmt.Errorf("%s is IPv6, and only IPv4 has netmasks", args[0].AsString())
	}
	return cty.StringVal(net.IP(network.Mask).String()), nil
})

var cidrSubnetFunc = returning(cty.String, params{param("prefix", cty.String), param("newbits", cty.Number), param("netnum", cty.Number)},
	func(args []cty.Value) (cty.Value, error) {
		var extra int
		var number big.Int
		if err := gocty.FromCtyValue(args[1], &extra); err != nil {
			return cty.NilVal, err
		}
		if err := gocty.FromCtyValue(args[2], &number); err != nil {
			return cty.NilVal, err
		}
		network, err := networkOf(args[0])
		if err != nil {
			return cty.NilVal, err
		}
		for i := 1; i < len(args); i++ {
			if args[i].AsBigFloat().Sign() < 0 { // go-cidr would panic, or give nonsense.
				return cty.NilVal, function.NewArgError(i, errNegative)
			}
		}
		subnet, err := cidr.SubnetBig(network, extra, &number)
		if err != nil {
			return cty.NilVal, err
		}
		return cty.StringVal(subnet.String()), nil
	})

var cidrSubnetsFunc = variadic(cty.List(cty.String), texts("prefix"), new(param("newbits", cty.Number)),
	func(args []cty.Value) (cty.Value, error) {
		network, err := networkOf(args[0])
		if err != nil {
			return cty.NilVal, function.NewArgError(0, err)
		}
		var subnets []cty.Value
		var last *net.IPNet
		for i := 1; i < len(args); i++ {
			if last, err = subnetAfter(network, last, args[i]); err != nil {
				return cty.NilVal, function.NewArgError(i, err)
			}
			subnets = append(subnets, cty.StringVal(last.String()))
		}
		if subnets == nil {
			return cty.ListValEmpty(cty.String), nil
		}
		return cty.ListVal(subnets), nil
	})

// subnetAfter is the next subnet of a network that has so many more bits; the first if last is nil.
func subnetAfter(network, last *net.IPNet, newBits cty.Value) (*net.IPNet, error) {
	var extra int
	err := gocty.FromCtyValue(newBits, &extra)
	fixed, width := network.Mask.Size()
	switch {
	case err != nil:
		return nil, err
	case extra < 1:
		return nil, fmt.Errorf("a subnet needs 1 or more new bits")
	case extra > 32:
		return nil, fmt.Errorf("a subnet can have at most 32 new bits")
	case fixed+extra > width:
		family := map[int]string{32: "IPv4", 128: "IPv6"}[width]
		return nil, fmt.Errorf("a /%d subnet does not exist in %s", fixed+extra, family)
	case last == nil:
		return cidr.Subnet(network, extra, 0)
	}
	next, wrapped := cidr.NextSubnet(last, fixed+extra)
	if wrapped || !network.Contains(next.IP) {
		return nil, fmt.Errorf("the range has no room for a /%d subnet after %s", fixed+extra, last)
	}
	return next, nil
}

var cidrContainsFunc = returning(cty.Bool, texts("containing_prefix", "contained_ip_or_prefix"), func(args []cty.Value) (cty.Value, error) {
	outer, inner := args[0].AsString(), args[1].AsString()
	network, err := parseNetwork(outer)
	if err != nil {
		return cty.NilVal, err
	}
	first := net.ParseIP(unpadded(inner))
	last := first
	if subnet, err := parseNetwork(inner); err == nil {
		first, last = cidr.AddressRange(subnet)
	}
	switch {
	case first == nil:
		return cty.NilVal, fmt.Errorf("%s is neither an IP address nor a CIDR range", inner)
	case len(first.To4()) != len(network.IP.To4()):
		return cty.NilVal, fmt.Errorf("of %s and %s, one is IPv4 and the other IPv6", outer, inner)
	}
	return cty.BoolVal(network.Contains(first) && network.Contains(last)), nil
})
