package elbv2_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	ec2sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

// account makes calls through the SDK, and knows a load balancer in the default VPC with one listener.
type account struct {
	*testing.T
	client                  *elbv2.Client
	network                 *ec2sdk.Client
	clock                   *sandboxtest.Clock
	subnets                 []string
	vpc, balancer, listener *string
}

func must[T any](out T, err error) T {
	if err != nil {
		panic(err)
	}
	return out
}

func errorOf[T any](_ T, err error) error { return err }

var notFound = []types.Action{{Type: "fixed-response", FixedResponseConfig: &types.FixedResponseActionConfig{StatusCode: new("404")}}}

func forward(group *string) []types.Action {
	return []types.Action{{Type: "forward", TargetGroupArn: group}}
}

func newAccount(t *testing.T) account {
	clock := new(sandboxtest.Clock)
	return furnish(t, clock, sandboxtest.Start(t, sandbox.Options{Now: clock.Now}))
}

func furnish(t *testing.T, clock *sandboxtest.Clock, server *sandboxtest.Sandbox) account {
	a := account{T: t, clock: clock, client: elbv2.NewFromConfig(server.Config), network: ec2sdk.NewFromConfig(server.Config)}
	for _, subnet := range must(a.network.DescribeSubnets(t.Context(), nil)).Subnets {
		a.subnets, a.vpc = append(a.subnets, *subnet.SubnetId), subnet.VpcId
	}
	a.balancer = must(a.addBalancer("web", a.subnets[:2]...)).LoadBalancers[0].LoadBalancerArn
	a.listener = must(a.addListener(a.balancer, "HTTP", 80, notFound)).Listeners[0].ListenerArn
	return a
}

func (a account) addBalancer(name string, subnets ...string) (*elbv2.CreateLoadBalancerOutput, error) {
	return a.client.CreateLoadBalancer(a.Context(), &elbv2.CreateLoadBalancerInput{Name: &name, Subnets: subnets})
}

func (a account) addListener(balancer *string, protocol types.ProtocolEnum, port int32, actions []types.Action) (*elbv2.CreateListenerOutput, error) {
	return a.client.CreateListener(a.Context(), &elbv2.CreateListenerInput{LoadBalancerArn: balancer, Protocol: protocol, Port: &port, DefaultActions: actions})
}

func (a account) addGroup(name string, protocol types.ProtocolEnum) (*elbv2.CreateTargetGroupOutput, error) {
	return a.client.CreateTargetGroup(a.Context(),
		&elbv2.CreateTargetGroupInput{Name: &name, VpcId: a.vpc, Protocol: protocol, Port: new(int32(80)), TargetType: "ip"})
}

func (a account) addRule(priority int32, actions []types.Action, paths ...string) (*elbv2.CreateRuleOutput, error) {
	return a.client.CreateRule(a.Context(), &elbv2.CreateRuleInput{
		ListenerArn: a.listener, Priority: &priority, Actions: actions, Conditions: []types.RuleCondition{{Field: new("path-pattern"), Values: paths}},
	})
}

func TestRefusals(t *testing.T) {
	a := newAccount(t)
	ctx, client := t.Context(), a.client
	group, tcp := must(a.addGroup("web", "HTTP")).TargetGroups[0].TargetGroupArn, must(a.addGroup("tcp", "TCP")).TargetGroups[0].TargetGroupArn
	must(a.addRule(1, forward(group), "/"))
	other := must(a.addBalancer("other", a.subnets...)).LoadBalancers[0].LoadBalancerArn
	closed := must(a.network.CreateVpc(ctx, &ec2sdk.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})).Vpc.VpcId
	var private []string
	for i, zone := range []string{"us-west-2a", "us-west-2b", "us-west-2b"} {
		in := &ec2sdk.CreateSubnetInput{VpcId: closed, AvailabilityZone: &zone, CidrBlock: new(fmt.Sprintf("10.0.%d.0/24", i))}
		private = append(private, *must(a.network.CreateSubnet(ctx, in)).Subnet.SubnetId)
	}
	setAttribute := func(key, value string) error {
		return errorOf(client.ModifyLoadBalancerAttributes(ctx, &elbv2.ModifyLoadBalancerAttributesInput{
			LoadBalancerArn: other, Attributes: []types.LoadBalancerAttribute{{Key: &key, Value: &value}},
		}))
	}
	if err := setAttribute("deletion_protection.enabled", "true"); err != nil {
		t.Fatal(err)
	}

	for _, refusal := range []struct {
		err            error
		code, fragment string
	}{
		{errorOf(a.addBalancer("one", a.subnets[0])), "ValidationError", "At least two subnets"},
		{errorOf(a.addBalancer("twice", private...)), "InvalidConfigurationRequest", "same Availability Zone"},
		{errorOf(a.addBalancer("closed", private[:2]...)), "InvalidSubnet", "has no internet gateway"},
		{errorOf(a.addBalancer("web", a.subnets...)), "DuplicateLoadBalancerName", "different settings"},
		{errorOf(a.addBalancer("web-", a.subnets...)), "ValidationError", "hyphen"},
		{errorOf(client.DeleteLoadBalancer(ctx, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: other})), "OperationNotPermitted", "deletion protection"},
		{setAttribute("idle_timeout.timeout_seconds", "4001"), "ValidationError", "between '1' and '4000'"},
		{setAttribute("dns_record.client_routing_policy", "any_availability_zone"), "ValidationError", "not recognized"},
		{errorOf(a.addListener(a.balancer, "HTTP", 80, forward(group))), "DuplicateListener", "already exists"},
		{errorOf(a.addListener(a.balancer, "HTTPS", 443, notFound)), "ValidationError", "A certificate must be specified"},
		{errorOf(a.addListener(a.balancer, "TCP", 22, forward(tcp))), "ValidationError", "must be one of 'HTTP, HTTPS'"},
		{errorOf(a.addListener(other, "HTTP", 80, forward(group))), "TargetGroupAssociationLimit", "more than one load balancer"},
		{errorOf(a.addRule(2, forward(tcp), "/")), "IncompatibleProtocols", *tcp},
		{errorOf(a.addRule(1, notFound, "/")), "PriorityInUse", "'1'"},
		{errorOf(a.addRule(2, notFound, "/a", "/b", "/c", "/d", "/e", "/f")), "ValidationError", "'5' condition values"},
		{errorOf(a.addGroup("web", "HTTPS")), "DuplicateTargetGroupName", "different settings"},
		{errorOf(client.ModifyTargetGroup(ctx, &elbv2.ModifyTargetGroupInput{TargetGroupArn: group, HealthCheckIntervalSeconds: new(int32(5))})),
			"ValidationError", "smaller than the interval"},
		{errorOf(client.DeleteTargetGroup(ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: group})), "ResourceInUse", "in use by a listener or a rule"},
		{errorOf(client.DescribeTargetGroups(ctx, &elbv2.DescribeTargetGroupsInput{TargetGroupArns: []string{*group, *group + "0"}})),
			"TargetGroupNotFound", "not found"},
		{errorOf(client.DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: slices.Repeat([]string{*group}, 21)})), "ValidationError", "'20'"},
	} {
		t.Run(refusal.code, func(t *testing.T) { sandboxtest.WantError(t, refusal.err, refusal.code, refusal.fragment) })
	}
}

func TestEqualCreatesSucceed(t *testing.T) {
	a := newAccount(t)
	if again := must(a.addBalancer("web", a.subnets[1], a.subnets[0])).LoadBalancers[0]; *again.LoadBalancerArn != *a.balancer {
		t.Error("a second load balancer was made")
	}
	if again := must(a.addListener(a.balancer, "HTTP", 80, notFound)).Listeners[0]; *again.ListenerArn != *a.listener {
		t.Error("a second listener was made")
	}
	group := must(a.addGroup("web", "HTTP")).TargetGroups[0]
	if again := must(a.addGroup("web", "HTTP")).TargetGroups[0]; *again.TargetGroupArn != *group.TargetGroupArn {
		t.Error("a second target group was made")
	}
}

func TestRulesSwapInOneCall(t *testing.T) {
	a := newAccount(t)
	first, second := must(a.addRule(1, notFound, "/a")).Rules[0].RuleArn, must(a.addRule(2, notFound, "/b")).Rules[0].RuleArn
	swap := []types.RulePriorityPair{{RuleArn: first, Priority: new(int32(2))}, {RuleArn: second, Priority: new(int32(1))}}
	sandboxtest.WantError(t, errorOf(a.client.SetRulePriorities(t.Context(), &elbv2.SetRulePrioritiesInput{RulePriorities: swap[:1]})), "PriorityInUse", "'2'")
	must(a.client.SetRulePriorities(t.Context(), &elbv2.SetRulePrioritiesInput{RulePriorities: swap}))
	rules := must(a.client.DescribeRules(t.Context(), &elbv2.DescribeRulesInput{ListenerArn: a.listener})).Rules
	if *rules[0].RuleArn != *second || *rules[1].RuleArn != *first || *rules[2].Priority != "default" {
		t.Errorf("the rules are %s", must(json.Marshal(rules)))
	}
}

func TestTargetHealth(t *testing.T) {
	a := newAccount(t)
	group, targets := must(a.addGroup("web", "HTTP")).TargetGroups[0].TargetGroupArn, []types.TargetDescription{{Id: new("172.31.0.9")}}
	var states []types.TargetHealthStateEnum
	for _, step := range []func(){
		func() {
			must(a.client.RegisterTargets(t.Context(), &elbv2.RegisterTargetsInput{TargetGroupArn: group, Targets: targets}))
		},
		func() { must(a.addRule(1, forward(group), "/")) },
		func() { a.clock.Advance(time.Second) },
		func() {
			must(a.client.DeregisterTargets(t.Context(), &elbv2.DeregisterTargetsInput{TargetGroupArn: group, Targets: targets}))
		},
		func() { a.clock.Advance(time.Second) },
	} {
		step()
		for _, d := range must(a.client.DescribeTargetHealth(t.Context(), &elbv2.DescribeTargetHealthInput{TargetGroupArn: group})).TargetHealthDescriptions {
			states = append(states, d.TargetHealth.State)
		}
	}
	if want := []types.TargetHealthStateEnum{"unused", "initial", "healthy", "draining"}; !slices.Equal(states, want) {
		t.Errorf("the target was %v, want %v", states, want)
	}
}

func TestInterfacesOutliveTheBalancer(t *testing.T) {
	a := newAccount(t)
	must(a.client.DeleteLoadBalancer(t.Context(), &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: a.balancer}))
	sandboxtest.WantError(t, errorOf(a.client.DeleteListener(t.Context(), &elbv2.DeleteListenerInput{ListenerArn: a.listener})), "ListenerNotFound", "not found")
	left := must(a.network.DescribeNetworkInterfaces(t.Context(), nil)).NetworkInterfaces
	if len(left) != 2 || !strings.HasPrefix(*left[0].Description, "ELB app/web/") {
		t.Fatalf("the interfaces are %s", must(json.Marshal(left)))
	}
	subnet := &ec2sdk.DeleteSubnetInput{SubnetId: &a.subnets[0]}
	sandboxtest.WantError(t, errorOf(a.network.DeleteSubnet(t.Context(), subnet)), "DependencyViolation", "has dependencies")
	a.clock.Advance(time.Second)
	must(a.network.DeleteSubnet(t.Context(), subnet))
}

func TestAccountLasts(t *testing.T) {
	dir, clock := t.TempDir(), new(sandboxtest.Clock)
	server := sandboxtest.Open(t, dir, sandbox.Options{Now: clock.Now})
	a := furnish(t, clock, server)
	group := must(a.addGroup("web", "HTTP")).TargetGroups[0].TargetGroupArn
	must(a.addRule(1, forward(group), "/"))
	everything := func() string {
		return string(must(json.Marshal([]any{
			must(a.client.DescribeLoadBalancers(t.Context(), nil)).LoadBalancers, must(a.client.DescribeTargetGroups(t.Context(), nil)).TargetGroups,
			must(a.client.DescribeRules(t.Context(), &elbv2.DescribeRulesInput{ListenerArn: a.listener})).Rules,
			must(a.client.DescribeTags(t.Context(), &elbv2.DescribeTagsInput{ResourceArns: []string{*group}})).TagDescriptions,
		})))
	}
	before := everything()
	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	a.client = elbv2.NewFromConfig(sandboxtest.Open(t, dir, sandbox.Options{Now: clock.Now}).Config)
	if after := everything(); after != before {
		t.Fatalf("before:\n%s\nafter:\n%s", before, after)
	}
}
