package ec2

import (
	"crypto/sha256"
	"net/netip"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/sandbox/cloud"
)

const (
	everywhere   = "0.0.0.0/0"
	everywhereV6 = "::/0"
)

// parseCIDR reads an address range of one family. EC2 clears host bits instead of refusing them.
func parseCIDR(c *cloud.Call, parameter, text string, ipv6 bool) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil || prefix.Addr().Is6() != ipv6 {
		return prefix, c.Invalid("Value (%s) for parameter %s is invalid. This is not a valid CIDR block.", text, parameter)
	}
	return prefix.Masked(), nil
}

// canonicalCIDR is parseCIDR for a parameter that is optional and is stored as text.
func canonicalCIDR(c *cloud.Call, parameter string, text *string, ipv6 bool) (*string, error) {
	if text == nil {
		return nil, nil
	}
	prefix, err := parseCIDR(c, parameter, *text, ipv6)
	return new(prefix.String()), err
}

// parseBlock reads the IPv4 range of a VPC or subnet.
func parseBlock(c *cloud.Call, text *string, rangeCode string) (netip.Prefix, error) {
	if text == nil {
		return netip.Prefix{}, missing(c, "cidrBlock")
	}
	block, err := parseCIDR(c, "cidrBlock", *text, false)
	if err == nil && (block.Bits() < 16 || block.Bits() > 28) {
		err = c.Error(rangeCode, "The CIDR '%s' is invalid.", *text)
	}
	return block, err
}

func covers(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

// newPublicIP draws from the range set aside for benchmarks, so that no real host is ever named.
func (n *network) newPublicIP(c *cloud.Call) string {
	for {
		drawn := sha256.Sum256([]byte(c.Hex(8)))
		ip := netip.AddrFrom4([4]byte{198, 18 + drawn[0]%2, drawn[1], 1 + drawn[2]%254}).String()
		if n.Addresses.find(func(a *types.Address) bool { return is(a.PublicIp, ip) }) == nil {
			return ip
		}
	}
}
