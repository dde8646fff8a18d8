package ec2_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

func TestClassicLinkIsOff(t *testing.T) {
	client := ec2.NewFromConfig(sandboxtest.Start(t, sandbox.Options{}).Config)
	links, err := client.DescribeVpcClassicLink(t.Context(), &ec2.DescribeVpcClassicLinkInput{})
	if err != nil || len(links.Vpcs) != 1 || *links.Vpcs[0].ClassicLinkEnabled {
		t.Fatalf("got %v, %v", links, err)
	}
	names, err := client.DescribeVpcClassicLinkDnsSupport(t.Context(), &ec2.DescribeVpcClassicLinkDnsSupportInput{VpcIds: []string{*links.Vpcs[0].VpcId}})
	if err != nil || len(names.Vpcs) != 1 || *names.Vpcs[0].ClassicLinkDnsSupported {
		t.Errorf("got %v, %v", names, err)
	}
	_, err = client.DescribeVpcClassicLink(t.Context(), &ec2.DescribeVpcClassicLinkInput{VpcIds: []string{"vpc-12345678"}})
	sandboxtest.WantError(t, err, "InvalidVpcID.NotFound", "vpc-12345678")
}
