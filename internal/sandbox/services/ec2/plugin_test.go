package ec2_test

import (
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/sandbox/sandboxtest"
	"berth/internal/sandbox/wire"
)

func TestOnlyEnabledRegionsAreListedUnasked(t *testing.T) {
	a := newAccount(t)
	lists := func(in ec2.DescribeRegionsInput, name string) bool {
		return slices.ContainsFunc(must(a.client.DescribeRegions(t.Context(), &in)).Regions, func(r types.Region) bool { return *r.RegionName == name })
	}
	waiting := ec2.DescribeRegionsInput{AllRegions: new(true), Filters: where("opt-in-status", "not-opted-in")}
	got := []bool{
		lists(ec2.DescribeRegionsInput{}, "eu-west-1"), lists(ec2.DescribeRegionsInput{}, "af-south-1"), lists(waiting, "eu-west-1"), lists(waiting, "af-south-1"),
	}
	if want := []bool{true, false, false, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAPrefixListCountsAsItsSizeAndOutlivesItsRules(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	id := must(a.client.CreateManagedPrefixList(ctx, &ec2.CreateManagedPrefixListInput{
		PrefixListName: new("office"), AddressFamily: new("IPv4"), MaxEntries: aws.Int32(60), Entries: []types.AddPrefixListEntry{{Cidr: new("10.1.0.0/16")}},
	})).PrefixList.PrefixListId
	add := func(version int64, cidr string) error {
		return errorOf(a.client.ModifyManagedPrefixList(ctx,
			&ec2.ModifyManagedPrefixListInput{PrefixListId: id, CurrentVersion: &version, AddEntries: []types.AddPrefixListEntry{{Cidr: &cidr}}}))
	}
	must(0, add(1, "10.2.0.0/16"))
	sandboxtest.WantError(t, add(1, "10.3.0.0/16"), "PrefixListVersionMismatch", "version")
	sandboxtest.WantError(t, add(2, "::/0"), "InvalidParameterValue", "CIDR")
	if first := must(a.client.GetManagedPrefixListEntries(ctx,
		&ec2.GetManagedPrefixListEntriesInput{PrefixListId: id, TargetVersion: aws.Int64(1)})).Entries; len(first) != 1 {
		t.Errorf("the first version has %d entries, want 1", len(first))
	}

	fromOffice := types.IpPermission{IpProtocol: new("-1"), PrefixListIds: []types.PrefixListId{{PrefixListId: id}}}
	remove := func() error {
		return errorOf(a.client.DeleteManagedPrefixList(ctx, &ec2.DeleteManagedPrefixListInput{PrefixListId: id}))
	}
	must(0, a.allow(a.group, fromOffice))
	sandboxtest.WantError(t, a.allow(a.group, port(80, "10.0.0.0/8")), "RulesPerSecurityGroupLimitExceeded", "maximum")
	sandboxtest.WantError(t, remove(), "DependencyViolation", *id)
	must(a.client.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: a.group}))
	must(0, remove())
	sandboxtest.WantError(t, a.allow(must(a.addGroup("late")).GroupId, fromOffice), "InvalidPrefixListID.NotFound", *id)
}

func TestDHCPOptionsOutliveTheirAssociation(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	id := must(a.client.CreateDhcpOptions(ctx, &ec2.CreateDhcpOptionsInput{
		DhcpConfigurations: []types.NewDhcpConfiguration{{Key: new("domain-name"), Values: []string{"inside.test"}}},
	})).DhcpOptions.DhcpOptionsId
	must(a.client.AssociateDhcpOptions(ctx, &ec2.AssociateDhcpOptionsInput{DhcpOptionsId: id, VpcId: a.vpc}))
	sandboxtest.WantError(t, errorOf(a.client.DeleteDhcpOptions(ctx, &ec2.DeleteDhcpOptionsInput{DhcpOptionsId: id})), "DependencyViolation", *id)
	must(a.client.AssociateDhcpOptions(ctx, &ec2.AssociateDhcpOptionsInput{DhcpOptionsId: new("default"), VpcId: a.vpc}))
	must(a.client.DeleteDhcpOptions(ctx, &ec2.DeleteDhcpOptionsInput{DhcpOptionsId: id}))
}

func TestAnInstanceHoldsItsSubnetAndVolumesUntilItEnds(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	run := func(change func(*ec2.RunInstancesInput)) (*ec2.RunInstancesOutput, error) {
		in := &ec2.RunInstancesInput{ImageId: new("ami-12345678"), InstanceType: "m5.large", MinCount: aws.Int32(1), MaxCount: aws.Int32(1), SubnetId: a.subnet}
		change(in)
		return a.client.RunInstances(ctx, in)
	}
	for _, refusal := range []struct {
		change         func(*ec2.RunInstancesInput)
		code, fragment string
	}{
		{func(in *ec2.RunInstancesInput) { in.KeyName = new("none") }, "InvalidKeyPair.NotFound", "none"},
		{func(in *ec2.RunInstancesInput) { in.InstanceType = "m5.huge" }, "InvalidInstanceType", "m5.huge"},
		{func(in *ec2.RunInstancesInput) { in.SecurityGroups = []string{"web"} }, "InvalidParameterCombination", "groupName"},
		{func(in *ec2.RunInstancesInput) {
			in.IamInstanceProfile = &types.IamInstanceProfileSpecification{Name: new("none")}
		}, "InvalidParameterValue", "Instance Profile"},
		{func(in *ec2.RunInstancesInput) { in.CpuOptions = &types.CpuOptionsRequest{CoreCount: aws.Int32(1)} }, wire.CodeLacking, "CpuOptions"},
		{func(in *ec2.RunInstancesInput) {
			in.BlockDeviceMappings = []types.BlockDeviceMapping{{DeviceName: new("/dev/xvda"), Ebs: &types.EbsBlockDevice{VolumeSize: aws.Int32(1)}}}
		}, "InvalidBlockDeviceMapping", "smaller than snapshot"},
	} {
		sandboxtest.WantError(t, errorOf(run(refusal.change)), refusal.code, refusal.fragment)
	}

	id := must(run(func(in *ec2.RunInstancesInput) { in.DisableApiTermination = new(true) })).Instances[0].InstanceId
	terminate := func() error {
		return errorOf(a.client.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{*id}}))
	}
	sandboxtest.WantError(t, terminate(), "OperationNotPermitted", "disableApiTermination")
	must(a.client.ModifyInstanceAttribute(ctx,
		&ec2.ModifyInstanceAttributeInput{InstanceId: id, DisableApiTermination: &types.AttributeBooleanValue{Value: new(false)}}))
	must(0, terminate())
	sandboxtest.WantError(t, errorOf(a.client.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: a.subnet})), "DependencyViolation", *a.subnet)
	during := len(must(a.client.DescribeVolumes(ctx, nil)).Volumes)
	a.clock.Advance(time.Second)
	if after := len(must(a.client.DescribeVolumes(ctx, nil)).Volumes); during != 1 || after != 0 {
		t.Errorf("there are %d volumes as it shuts down and %d after, want 1 and 0", during, after)
	}
	must(a.client.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: a.subnet}))
}
