package ec2

import (
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/sandbox/cloud"
)

// classicOperations are what AWS providers before version 5 ask of every VPC. ClassicLink is retired, so it is off.
func classicOperations() []cloud.Operation {
	return []cloud.Operation{cloud.Read(describeClassicLink), cloud.Read(describeClassicLinkDNS)}
}

func describeClassicLink(c *cloud.Call, in *ec2.DescribeVpcClassicLinkInput) (*ec2.DescribeVpcClassicLinkOutput, error) {
	if err := lacks(c, in, "Filters"); err != nil {
		return nil, err
	}
	found, err := describeVPCs(c, &ec2.DescribeVpcsInput{VpcIds: in.VpcIds})
	out := &ec2.DescribeVpcClassicLinkOutput{}
	for _, v := range found.Vpcs {
		out.Vpcs = append(out.Vpcs, types.VpcClassicLink{VpcId: v.VpcId, Tags: v.Tags, ClassicLinkEnabled: new(false)})
	}
	return out, err
}

func describeClassicLinkDNS(c *cloud.Call, in *ec2.DescribeVpcClassicLinkDnsSupportInput) (*ec2.DescribeVpcClassicLinkDnsSupportOutput, error) {
	found, err := describeVPCs(c, &ec2.DescribeVpcsInput{VpcIds: in.VpcIds, MaxResults: in.MaxResults, NextToken: in.NextToken})
	out := &ec2.DescribeVpcClassicLinkDnsSupportOutput{NextToken: found.NextToken}
	for _, v := range found.Vpcs {
		out.Vpcs = append(out.Vpcs, types.ClassicLinkDnsSupport{VpcId: v.VpcId, ClassicLinkDnsSupported: new(false)})
	}
	return out, err
}
