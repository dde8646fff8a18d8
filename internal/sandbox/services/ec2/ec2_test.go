package ec2_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/internal/sandbox/wire"
)

// account makes calls through the SDK, and knows a VPC that has one subnet and one group.
type account struct {
	*testing.T
	client             *ec2.Client
	clock              *sandboxtest.Clock
	vpc, subnet, group *string
}

func must[T any](out T, err error) T {
	if err != nil {
		panic(err)
	}
	return out
}

func errorOf[T any](_ T, err error) error { return err }

func newAccount(t *testing.T) account {
	clock := new(sandboxtest.Clock)
	return furnish(account{T: t, clock: clock, client: ec2.NewFromConfig(sandboxtest.Start(t, sandbox.Options{Now: clock.Now}).Config)})
}

func furnish(a account) account {
	a.vpc = must(a.client.CreateVpc(a.Context(), &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})).Vpc.VpcId
	a.subnet = must(a.addSubnet("10.0.0.0/28")).Subnet.SubnetId
	a.group = must(a.addGroup("web")).GroupId
	return a
}

func (a account) addSubnet(block string) (*ec2.CreateSubnetOutput, error) {
	return a.client.CreateSubnet(a.Context(), &ec2.CreateSubnetInput{VpcId: a.vpc, CidrBlock: &block})
}

func (a account) addGroup(name string) (*ec2.CreateSecurityGroupOutput, error) {
	return a.client.CreateSecurityGroup(a.Context(), &ec2.CreateSecurityGroupInput{VpcId: a.vpc, GroupName: &name, Description: new("test")})
}

func (a account) allow(group *string, permissions ...types.IpPermission) error {
	return errorOf(a.client.AuthorizeSecurityGroupIngress(a.Context(), &ec2.AuthorizeSecurityGroupIngressInput{GroupId: group, IpPermissions: permissions}))
}

func port(number int32, block string) types.IpPermission {
	return types.IpPermission{IpProtocol: new("tcp"), FromPort: &number, ToPort: &number, IpRanges: []types.IpRange{{CidrIp: &block}}}
}

func (a account) attachGateway() *string {
	id := must(a.client.CreateInternetGateway(a.Context(), nil)).InternetGateway.InternetGatewayId
	must(a.client.AttachInternetGateway(a.Context(), &ec2.AttachInternetGatewayInput{InternetGatewayId: id, VpcId: a.vpc}))
	return id
}

func (a account) addNAT() (nat, allocation *string) {
	allocation = must(a.client.AllocateAddress(a.Context(), nil)).AllocationId
	nat = must(a.client.CreateNatGateway(a.Context(), &ec2.CreateNatGatewayInput{SubnetId: a.subnet, AllocationId: allocation})).NatGateway.NatGatewayId
	return nat, allocation
}

func (a account) nat(id *string) types.NatGateway {
	return must(a.client.DescribeNatGateways(a.Context(), &ec2.DescribeNatGatewaysInput{NatGatewayIds: []string{*id}})).NatGateways[0]
}

func where(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func TestRefusals(t *testing.T) {
	a := newAccount(t)
	ctx, client := t.Context(), a.client
	peer := must(a.addGroup("peer")).GroupId
	fromWeb := types.IpPermission{IpProtocol: new("-1"), UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: a.group}}}
	if err := a.allow(peer, port(80, "10.0.0.0/8"), fromWeb); err != nil {
		t.Fatal(err)
	}
	var tooMany []types.IpPermission
	for i := range int32(61) {
		tooMany = append(tooMany, port(i, "10.0.0.0/8"))
	}
	table := must(client.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{VpcId: a.vpc})).RouteTable.RouteTableId
	loose := must(client.CreateInternetGateway(ctx, nil)).InternetGateway.InternetGatewayId
	on := &types.AttributeBooleanValue{Value: new(true)}

	for _, refusal := range []struct {
		err            error
		code, fragment string
	}{
		{errorOf(client.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/8")})), "InvalidVpc.Range", "10.0.0.0/8"},
		{errorOf(client.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("ten")})), "InvalidParameterValue", "not a valid CIDR"},
		{errorOf(client.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), DryRun: new(true)})), "DryRunOperation", "would have succeeded"},
		{errorOf(client.CreateVpc(ctx, &ec2.CreateVpcInput{Ipv4IpamPoolId: new("ipam-pool-1")})), wire.CodeLacking, "Ipv4IpamPoolId"},
		{errorOf(client.ModifyVpcAttribute(ctx, &ec2.ModifyVpcAttributeInput{VpcId: a.vpc, EnableDnsSupport: on, EnableDnsHostnames: on})),
			"InvalidParameterCombination", "multiple"},
		{errorOf(client.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: a.vpc})), "DependencyViolation", "has dependencies"},
		{errorOf(a.addSubnet("10.1.0.0/24")), "InvalidSubnet.Range", "10.1.0.0/24"},
		{errorOf(a.addSubnet("10.0.0.0/24")), "InvalidSubnet.Conflict", "conflicts with another subnet"},
		{errorOf(client.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: a.vpc, CidrBlock: new("10.0.9.0/24"), AvailabilityZone: new("eu-west-1a")})),
			"InvalidParameterValue", "us-west-2a"},
		{errorOf(a.addGroup("WEB")), "InvalidGroup.Duplicate", "already exists"},
		{errorOf(a.addGroup("sg-1")), "InvalidParameterValue", "sg-*"},
		{a.allow(peer, port(80, "10.1.2.3/8")), "InvalidPermission.Duplicate", "peer: 10.0.0.0/8, TCP, from port: 80"},
		{a.allow(a.group, tooMany...), "RulesPerSecurityGroupLimitExceeded", "maximum"},
		{errorOf(client.RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: a.group, IpPermissions: tooMany[:1]})),
			"InvalidPermission.NotFound", "does not exist"},
		{errorOf(client.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: a.group})), "DependencyViolation", "has a dependent object"},
		{errorOf(client.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupName: new("default")})), "CannotDelete", "default"},
		{errorOf(client.DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{*a.group, "sg-0123abcd"}})),
			"InvalidGroup.NotFound", "sg-0123abcd"},
		{errorOf(client.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: where("colour", "red")})), "InvalidParameterValue", "The filter 'colour' is invalid"},
		{errorOf(client.CreateRoute(ctx, &ec2.CreateRouteInput{RouteTableId: table, DestinationCidrBlock: new("0.0.0.0/0"), GatewayId: loose})),
			"InvalidParameterValue", "different networks"},
		{errorOf(client.DeleteRoute(ctx, &ec2.DeleteRouteInput{RouteTableId: table, DestinationCidrBlock: new("10.0.0.0/16")})),
			"InvalidParameterValue", "cannot remove local route"},
		{errorOf(client.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{*a.vpc}, Tags: []types.Tag{{Key: new("aws:x")}}})),
			"InvalidParameterValue", "reserved"},
		{errorOf(client.DescribeImages(ctx, &ec2.DescribeImagesInput{ImageIds: []string{"ami-nope"}})), "InvalidAMIID.Malformed", "ami-nope"},
	} {
		t.Run(refusal.code, func(t *testing.T) { sandboxtest.WantError(t, refusal.err, refusal.code, refusal.fragment) })
	}
}

func TestFiltersAndPages(t *testing.T) {
	a := newAccount(t)
	for i := range 12 {
		id := must(a.addSubnet(fmt.Sprintf("10.0.%d.0/24", i+1))).Subnet.SubnetId
		must(a.client.CreateTags(t.Context(),
			&ec2.CreateTagsInput{Resources: []string{*id}, Tags: []types.Tag{{Key: new("Name"), Value: new(fmt.Sprint("net*", i))}}}))
	}
	for pattern, want := range map[string][]int{"net*": {5, 5, 2}, `net\*1?`: {3}, `net\*`: {0}, "NET*": {0}} {
		var sizes []int
		for pages := ec2.NewDescribeSubnetsPaginator(a.client,
			&ec2.DescribeSubnetsInput{Filters: where("tag:Name", pattern), MaxResults: new(int32(5))}); pages.HasMorePages(); {
			sizes = append(sizes, len(must(pages.NextPage(t.Context())).Subnets))
		}
		if !slices.Equal(sizes, want) {
			t.Errorf("%s gives pages of %v, want %v", pattern, sizes, want)
		}
	}
}

func TestClientToken(t *testing.T) {
	a := newAccount(t)
	in := &ec2.CreateNatGatewayInput{SubnetId: a.subnet, ConnectivityType: types.ConnectivityTypePrivate, ClientToken: new("once")}
	first, again := must(a.client.CreateNatGateway(t.Context(), in)), must(a.client.CreateNatGateway(t.Context(), in))
	if *first.NatGateway.NatGatewayId != *again.NatGateway.NatGatewayId {
		t.Error("one token made two gateways")
	}
	in.PrivateIpAddress = new("10.0.0.9")
	sandboxtest.WantError(t, errorOf(a.client.CreateNatGateway(t.Context(), in)), "IdempotentParameterMismatch", "inconsistent")
}

func TestNATGatewayFailsWithoutInternet(t *testing.T) {
	a := newAccount(t)
	id, _ := a.addNAT()
	if state := a.nat(id).State; state != types.NatGatewayStatePending {
		t.Fatalf("a new gateway is %s", state)
	}
	a.clock.Advance(time.Second)
	if got := a.nat(id); got.State != types.NatGatewayStateFailed || aws.ToString(got.FailureCode) != "Gateway.NotAttached" {
		t.Fatalf("the gateway is %s (%s)", got.State, aws.ToString(got.FailureCode))
	}
}

func TestNATGatewayHoldsUntilItIsGone(t *testing.T) {
	a := newAccount(t)
	ctx, gateway := t.Context(), a.attachGateway()
	id, allocation := a.addNAT()
	a.clock.Advance(time.Second)
	table := must(a.client.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{VpcId: a.vpc})).RouteTable.RouteTableId
	must(a.client.CreateRoute(ctx, &ec2.CreateRouteInput{RouteTableId: table, DestinationCidrBlock: new("0.0.0.0/0"), NatGatewayId: id}))
	must(a.client.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: id}))
	removeAll := func() []error {
		return []error{
			errorOf(a.client.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: a.subnet})),
			errorOf(a.client.DetachInternetGateway(ctx, &ec2.DetachInternetGatewayInput{InternetGatewayId: gateway, VpcId: a.vpc})),
			errorOf(a.client.ReleaseAddress(ctx, &ec2.ReleaseAddressInput{AllocationId: allocation})),
		}
	}
	errs := removeAll()
	sandboxtest.WantError(t, errs[0], "DependencyViolation", *a.subnet)
	sandboxtest.WantError(t, errs[1], "DependencyViolation", "mapped public address")
	sandboxtest.WantError(t, errs[2], "AuthFailure", "do not have permission")

	a.clock.Advance(time.Second)
	if err := errors.Join(removeAll()...); err != nil {
		t.Fatal(err)
	}
	if state := a.nat(id).State; state != types.NatGatewayStateDeleted {
		t.Errorf("the gateway is %s", state)
	}
	routes := must(a.client.DescribeRouteTables(ctx, &ec2.DescribeRouteTablesInput{RouteTableIds: []string{*table}})).RouteTables[0].Routes
	if routes[1].State != types.RouteStateBlackhole {
		t.Errorf("the route to it is %s", routes[1].State)
	}
}

func TestSubnetFillsUp(t *testing.T) {
	a := newAccount(t)
	in := &ec2.CreateNetworkInterfaceInput{SubnetId: a.subnet}
	var addresses []string
	for range 11 {
		addresses = append(addresses, *must(a.client.CreateNetworkInterface(t.Context(), new(*in))).NetworkInterface.PrivateIpAddress)
	}
	if addresses[0] != "10.0.0.4" || addresses[10] != "10.0.0.14" {
		t.Errorf("a /28 gave %v", addresses)
	}
	sandboxtest.WantError(t, errorOf(a.client.CreateNetworkInterface(t.Context(), in)), "InsufficientFreeAddressesInSubnet", "enough free addresses")
}

func TestImages(t *testing.T) {
	a := newAccount(t)
	count := func(in *ec2.DescribeImagesInput) int {
		return len(must(a.client.DescribeImages(t.Context(), in)).Images)
	}
	optimised := where("name", "amzn2-ami-ecs-hvm-*-x86_64-ebs")
	if n := count(&ec2.DescribeImagesInput{Owners: []string{"amazon"}, Filters: optimised}); n != 2 {
		t.Errorf("%d ECS-optimised images, want 2", n)
	}
	if n := count(&ec2.DescribeImagesInput{Owners: []string{"self"}, Filters: optimised}); n != 0 {
		t.Errorf("the account owns %d of them", n)
	}
	if n := count(&ec2.DescribeImagesInput{ImageIds: []string{"ami-0123abcd"}}); n != 1 {
		t.Errorf("a well-formed id gives %d images", n)
	}
}

func TestAccountLasts(t *testing.T) {
	dir, clock := t.TempDir(), new(sandboxtest.Clock)
	server := sandboxtest.Open(t, dir, sandbox.Options{Now: clock.Now})
	a := furnish(account{T: t, client: ec2.NewFromConfig(server.Config)})
	a.attachGateway()
	a.addNAT()
	everything := func() string {
		ctx := t.Context()
		return string(must(json.Marshal([]any{
			must(a.client.DescribeVpcs(ctx, nil)).Vpcs, must(a.client.DescribeSubnets(ctx, nil)).Subnets,
			must(a.client.DescribeSecurityGroups(ctx, nil)).SecurityGroups, must(a.client.DescribeRouteTables(ctx, nil)).RouteTables,
			must(a.client.DescribeNetworkAcls(ctx, nil)).NetworkAcls, must(a.client.DescribeNatGateways(ctx, nil)).NatGateways,
			must(a.client.DescribeNetworkInterfaces(ctx, nil)).NetworkInterfaces, must(a.client.DescribeAddresses(ctx, nil)).Addresses,
		})))
	}
	before := everything()
	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	a.client = ec2.NewFromConfig(sandboxtest.Open(t, dir, sandbox.Options{Now: clock.Now}).Config)
	if after := everything(); after != before {
		t.Fatalf("before:\n%s\nafter:\n%s", before, after)
	}
	// A resource that was saved with no tags can still get some.
	must(a.client.CreateTags(t.Context(), &ec2.CreateTagsInput{Resources: []string{*a.vpc}, Tags: []types.Tag{{Key: new("Name")}}}))
}
