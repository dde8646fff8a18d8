package elbv2

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/ec2"
)

func targetGroupOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(createTargetGroup, "Name"), cloud.Read(describeTargetGroups), cloud.Write(modifyTargetGroup, "TargetGroupArn"),
		cloud.Write(deleteTargetGroup, "TargetGroupArn"),
	}
}

type targetGroup struct {
	Group      types.TargetGroup
	Attributes map[string]string
	Targets    []*target
}

func namedTargetGroup(c *cloud.Call, in cloud.Input) (*targetGroup, error) {
	return get(c, store.In(c).Groups, targetGroupKind, cloud.Field[string](in, "TargetGroupArn"))
}

func (g *targetGroup) view(attachments map[string]string) types.TargetGroup {
	view := g.Group
	view.LoadBalancerArns = []string{}
	if arn := attachments[*view.TargetGroupArn]; arn != "" {
		view.LoadBalancerArns = []string{arn}
	}
	return view
}

func (r *region) targetGroupsNamed(name string) []*targetGroup {
	return where(r.Groups, func(g *targetGroup) bool { return *g.Group.TargetGroupName == name })
}

func checkTargetGroup(c *cloud.Call, in *elbv2.CreateTargetGroupInput) error {
	switch lambda := in.TargetType == types.TargetTypeEnumLambda; {
	case lambda && (in.Port != nil || in.Protocol != "" || in.VpcId != nil):
		return c.Invalid("A port, protocol or VPC ID cannot be specified for target groups with target type 'lambda'")
	case lambda:
	case in.Protocol == "":
		return c.Invalid("A protocol must be specified")
	case in.Port == nil:
		return c.Invalid("A port must be specified")
	case in.VpcId == nil:
		return c.Invalid("A VPC ID must be specified")
	case ec2.VPC(c, *in.VpcId) == nil:
		return c.Invalid("The VPC ID '%s' is not found", *in.VpcId)
	case in.TargetType == types.TargetTypeEnumAlb && in.Protocol != types.ProtocolEnumTcp:
		return c.Invalid("Target groups with target type 'alb' must use the TCP protocol")
	}
	if in.ProtocolVersion != nil && !isHTTP(in.Protocol) {
		return c.Invalid("A protocol version cannot be specified for target groups with the '%s' protocol", in.Protocol)
	}
	return cmp.Or(
		checkName(c, "target group", *in.Name), c.Range("port", in.Port, 1, 65535), c.Range("targetControlPort", in.TargetControlPort, 1, 65535),
		cloud.Enum(c, "protocol", in.Protocol), cloud.Enum(c, "targetType", in.TargetType), cloud.Enum(c, "ipAddressType", in.IpAddressType),
		c.Pattern("protocolVersion", in.ProtocolVersion, `(?i)HTTP1|HTTP2|GRPC`),
	)
}

func createTargetGroup(c *cloud.Call, in *elbv2.CreateTargetGroupInput) (*elbv2.CreateTargetGroupOutput, error) {
	r := store.In(c)
	if aws.ToString(in.ProtocolVersion) == "" { // The official provider sends it empty for the default.
		in.ProtocolVersion = nil
	}
	tags, err := newTags(c, in.Tags)
	if err := cmp.Or(checkTargetGroup(c, in), err); err != nil {
		return nil, err
	}
	g := types.TargetGroup{
		TargetGroupName: in.Name, Port: in.Port, Protocol: in.Protocol, VpcId: in.VpcId, TargetControlPort: in.TargetControlPort,
		TargetType: cmp.Or(in.TargetType, types.TargetTypeEnumInstance), IpAddressType: cmp.Or(in.IpAddressType, types.TargetGroupIpAddressTypeEnumIpv4),
	}
	if isHTTP(g.Protocol) {
		g.ProtocolVersion = new(strings.ToUpper(*cmp.Or(in.ProtocolVersion, new("HTTP1"))))
	}
	if err := setHealthCheck(c, &g, cloud.Recast[elbv2.ModifyTargetGroupInput](in)); err != nil {
		return nil, err
	}
	if named := r.targetGroupsNamed(*in.Name); len(named) > 0 {
		other := named[0]
		g.TargetGroupArn = other.Group.TargetGroupArn
		if !reflect.DeepEqual(g, other.Group) {
			return nil, &types.DuplicateTargetGroupNameException{Message: cloud.Message(
				"A target group with the same name '%s' exists, but with different settings", *in.Name)}
		}
		return &elbv2.CreateTargetGroupOutput{TargetGroups: []types.TargetGroup{g}}, nil
	}
	arn := c.ARN(service, targetGroupKind+"/"+*in.Name+"/"+c.Hex(16))
	g.TargetGroupArn = &arn
	r.Groups[arn], r.Tags[arn] = &targetGroup{Group: g}, tags
	return &elbv2.CreateTargetGroupOutput{TargetGroups: []types.TargetGroup{g}}, nil
}

func describeTargetGroups(c *cloud.Call, in *elbv2.DescribeTargetGroupsInput) (*elbv2.DescribeTargetGroupsOutput, error) {
	r := store.In(c)
	attachments, named := r.attachments(), len(in.Names)+len(in.TargetGroupArns) > 0
	found, err := getAll(c, r.Groups, targetGroupKind, in.TargetGroupArns)
	switch {
	case len(in.Names) > 0 && len(in.TargetGroupArns) > 0 || named && in.LoadBalancerArn != nil:
		return nil, c.Invalid("You can specify only one of target group names, target group ARNs and a load balancer ARN")
	case in.LoadBalancerArn != nil:
		_, err = get(c, r.Balancers, loadBalancerKind, *in.LoadBalancerArn)
		found = where(r.Groups, func(g *targetGroup) bool { return attachments[*g.Group.TargetGroupArn] == *in.LoadBalancerArn })
	case !named:
		found = cloud.Sorted(r.Groups)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range in.Names {
		groups := r.targetGroupsNamed(name)
		if len(groups) == 0 {
			var notFound error = &types.TargetGroupNotFoundException{Message: cloud.Message("One or more target groups not found")}
			return nil, cmp.Or(checkName(c, "target group", name), notFound)
		}
		found = append(found, groups...)
	}
	found, next, err := page(c, found, func(g *targetGroup) string { return *g.Group.TargetGroupArn }, in.Marker, in.PageSize)
	views := cloud.Map(found, func(g *targetGroup) types.TargetGroup { return g.view(attachments) })
	return &elbv2.DescribeTargetGroupsOutput{TargetGroups: views, NextMarker: next}, err
}

func modifyTargetGroup(c *cloud.Call, in *elbv2.ModifyTargetGroupInput) (*elbv2.ModifyTargetGroupOutput, error) {
	r := store.In(c)
	g, err := get(c, r.Groups, targetGroupKind, *in.TargetGroupArn)
	if err != nil {
		return nil, err
	}
	changed := g.Group
	if err := setHealthCheck(c, &changed, in); err != nil {
		return nil, err
	}
	g.Group = changed
	return &elbv2.ModifyTargetGroupOutput{TargetGroups: []types.TargetGroup{g.view(r.attachments())}}, nil
}

// deleteTargetGroup succeeds for a group that is already gone.
func deleteTargetGroup(c *cloud.Call, in *elbv2.DeleteTargetGroupInput) (*elbv2.DeleteTargetGroupOutput, error) {
	r, arn := store.In(c), *in.TargetGroupArn
	if kindOf(arn) != targetGroupKind {
		return nil, absent(c, targetGroupKind, arn)
	} else if r.attachments()[arn] != "" {
		return nil, &types.ResourceInUseException{Message: cloud.Message("Target group '%s' is currently in use by a listener or a rule", arn)}
	}
	delete(r.Groups, arn)
	delete(r.Tags, arn)
	return nil, nil
}
