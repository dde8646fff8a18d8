package elbv2

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/sandbox/cloud"
)

const maxGroupsPerLoadBalancer = 100

func targetGroupsIn(actions []types.Action) (arns []string) {
	for _, action := range actions {
		if action.ForwardConfig != nil {
			for _, tuple := range action.ForwardConfig.TargetGroups {
				arns = append(arns, *tuple.TargetGroupArn)
			}
		}
	}
	return arns
}

// attachments gives, for each target group that a listener or rule forwards to, its load balancer.
func (r *region) attachments() map[string]string {
	balancers := map[string]string{}
	for _, l := range r.Listeners {
		for _, arn := range targetGroupsIn(l.Listener.DefaultActions) {
			balancers[arn] = *l.Listener.LoadBalancerArn
		}
	}
	for _, rule := range r.Rules {
		for _, arn := range targetGroupsIn(rule.Actions) {
			balancers[arn] = *r.Listeners[rule.ListenerARN].Listener.LoadBalancerArn
		}
	}
	return balancers
}

func withoutSecrets(actions []types.Action) []types.Action {
	actions = slices.Clone(actions)
	for i, action := range actions {
		if action.AuthenticateOidcConfig != nil {
			actions[i].AuthenticateOidcConfig = new(*action.AuthenticateOidcConfig)
			actions[i].AuthenticateOidcConfig.ClientSecret = nil
		}
	}
	return actions
}

func routes(action types.Action) bool {
	return action.Type == types.ActionTypeEnumForward || action.Type == types.ActionTypeEnumRedirect || action.Type == types.ActionTypeEnumFixedResponse
}

// completeActions checks the actions of a listener or of one of its rules, and gives them with their defaults.
func (r *region) completeActions(c *cloud.Call, l *types.Listener, actions, before []types.Action) ([]types.Action, error) {
	if len(actions) == 0 {
		return nil, c.Invalid("An action must be specified")
	}
	actions, orders := slices.Clone(actions), map[int32]bool{}
	for i := range actions {
		action := &actions[i]
		if err := cmp.Or(c.Require(action, "Type"), cloud.Enum(c, "actions.member.type", action.Type),
			c.Range("actions.member.order", action.Order, 1, 50000)); err != nil {
			return nil, err
		}
		if len(actions) > 1 && (action.Order == nil || orders[*action.Order]) {
			return nil, c.Invalid("You must specify a unique order for each action when there is more than one")
		}
		orders[aws.ToInt32(action.Order)] = true
		if err := r.completeAction(c, l, action, before); err != nil {
			return nil, err
		}
	}
	sorted := slices.SortedFunc(slices.Values(actions), func(a, b types.Action) int { return cmp.Compare(*a.Order, *b.Order) })
	if slices.IndexFunc(sorted, routes) != len(sorted)-1 {
		return nil, &types.InvalidLoadBalancerActionException{Message: cloud.Message(
			"Exactly one action must be of type forward, redirect or fixed-response, and it must come last")}
	}
	return actions, r.checkAttachable(c, l, targetGroupsIn(actions))
}

func (r *region) completeAction(c *cloud.Call, l *types.Listener, a *types.Action, before []types.Action) error {
	configured := map[types.ActionTypeEnum]bool{
		types.ActionTypeEnumForward:             a.ForwardConfig != nil || a.TargetGroupArn != nil,
		types.ActionTypeEnumRedirect:            a.RedirectConfig != nil,
		types.ActionTypeEnumFixedResponse:       a.FixedResponseConfig != nil,
		types.ActionTypeEnumAuthenticateOidc:    a.AuthenticateOidcConfig != nil,
		types.ActionTypeEnumAuthenticateCognito: a.AuthenticateCognitoConfig != nil,
		types.ActionTypeEnumJwtValidation:       a.JwtValidationConfig != nil,
	}
	for _, kind := range slices.Sorted(maps.Keys(configured)) {
		if configured[kind] && kind != a.Type {
			return c.Invalid("A %s configuration cannot be specified for an action of type '%s'", kind, a.Type)
		}
	}
	switch {
	case a.Type == types.ActionTypeEnumForward:
		return completeForward(c, a)
	case !configured[a.Type]:
		return c.Invalid("A %s configuration must be specified for an action of that type", a.Type)
	case !isHTTP(l.Protocol) || !routes(*a) && l.Protocol != types.ProtocolEnumHttps:
		return &types.InvalidLoadBalancerActionException{Message: cloud.Message("Actions of type '%s' are not supported on %s listeners", a.Type, l.Protocol)}
	case a.RedirectConfig != nil:
		return completeRedirect(c, l, a.RedirectConfig)
	case a.FixedResponseConfig != nil:
		return checkFixedResponse(c, a.FixedResponseConfig)
	case a.AuthenticateOidcConfig != nil:
		return completeOIDC(c, a.AuthenticateOidcConfig, before)
	case a.AuthenticateCognitoConfig != nil:
		config := a.AuthenticateCognitoConfig
		config.OnUnauthenticatedRequest = cmp.Or(config.OnUnauthenticatedRequest, "authenticate")
		config.Scope, config.SessionCookieName, config.SessionTimeout = sessionDefaults(config.Scope, config.SessionCookieName, config.SessionTimeout)
		return c.Require(config, "UserPoolArn", "UserPoolClientId", "UserPoolDomain")
	}
	return c.Require(a.JwtValidationConfig, "Issuer", "JwksEndpoint")
}

func sessionDefaults(scope, cookie *string, timeout *int64) (*string, *string, *int64) {
	return cmp.Or(scope, new("openid")), cmp.Or(cookie, new("AWSELBAuthSessionCookie")), cmp.Or(timeout, new(int64(604800)))
}

func completeOIDC(c *cloud.Call, config *types.AuthenticateOidcActionConfig, before []types.Action) error {
	for _, old := range before {
		if old.AuthenticateOidcConfig != nil && aws.ToBool(config.UseExistingClientSecret) {
			config.ClientSecret = old.AuthenticateOidcConfig.ClientSecret
		}
	}
	config.UseExistingClientSecret, config.OnUnauthenticatedRequest = nil, cmp.Or(config.OnUnauthenticatedRequest, "authenticate")
	config.Scope, config.SessionCookieName, config.SessionTimeout = sessionDefaults(config.Scope, config.SessionCookieName, config.SessionTimeout)
	return c.Require(config, "AuthorizationEndpoint", "ClientId", "ClientSecret", "Issuer", "TokenEndpoint", "UserInfoEndpoint")
}

// completeForward spells a forward to one group both ways, as AWS reports it.
func completeForward(c *cloud.Call, a *types.Action) error {
	config := *cmp.Or(a.ForwardConfig, &types.ForwardActionConfig{})
	if len(config.TargetGroups) == 0 && a.TargetGroupArn != nil {
		config.TargetGroups = []types.TargetGroupTuple{{TargetGroupArn: a.TargetGroupArn}}
	}
	tuples := config.TargetGroups
	switch {
	case len(tuples) == 0:
		return c.Invalid("A target group ARN must be specified")
	case len(tuples) > 5:
		return c.Invalid("You cannot forward to more than '5' target groups")
	case a.TargetGroupArn != nil && (len(tuples) > 1 || aws.ToString(tuples[0].TargetGroupArn) != *a.TargetGroupArn):
		return c.Invalid("You can specify both a target group ARN and a forward configuration only if they name the same single target group")
	}
	for i, tuple := range tuples {
		if err := cmp.Or(c.Require(tuple, "TargetGroupArn"), c.Range("targetGroups.member.weight", tuple.Weight, 0, 999)); err != nil {
			return err
		}
		tuples[i].Weight = cmp.Or(tuple.Weight, new(int32(1)))
	}
	if len(tuples) == 1 {
		a.TargetGroupArn = tuples[0].TargetGroupArn
	}
	sticky := cmp.Or(config.TargetGroupStickinessConfig, &types.TargetGroupStickinessConfig{})
	sticky.Enabled = cmp.Or(sticky.Enabled, new(false))
	config.TargetGroupStickinessConfig, a.ForwardConfig = sticky, &config
	return c.Range("targetGroupStickinessConfig.durationSeconds", sticky.DurationSeconds, 1, 604800)
}

func completeRedirect(c *cloud.Call, l *types.Listener, to *types.RedirectActionConfig) error {
	to.Protocol, to.Host, to.Port = cmp.Or(to.Protocol, new("#{protocol}")), cmp.Or(to.Host, new("#{host}")), cmp.Or(to.Port, new("#{port}"))
	to.Path, to.Query = cmp.Or(to.Path, new("/#{path}")), cmp.Or(to.Query, new("#{query}"))
	sameProtocol := *to.Protocol == "#{protocol}" || *to.Protocol == string(l.Protocol)
	samePort := *to.Port == "#{port}" || *to.Port == strconv.Itoa(int(*l.Port))
	switch {
	case sameProtocol && samePort && *to.Host == "#{host}" && *to.Path == "/#{path}" && *to.Query == "#{query}":
		return &types.InvalidLoadBalancerActionException{Message: cloud.Message("The redirect configuration is not valid because it creates a loop.")}
	case l.Protocol == types.ProtocolEnumHttps && *to.Protocol == "HTTP":
		return &types.InvalidLoadBalancerActionException{Message: cloud.Message("You cannot redirect from HTTPS to HTTP.")}
	}
	return cmp.Or(c.Require(to, "StatusCode"), cloud.Enum(c, "redirectConfig.statusCode", to.StatusCode),
		c.Pattern("redirectConfig.protocol", to.Protocol, `HTTPS?|#\{protocol\}`), c.Pattern("redirectConfig.path", to.Path, `/.*`))
}

func checkFixedResponse(c *cloud.Call, response *types.FixedResponseActionConfig) error {
	return cmp.Or(
		c.Require(response, "StatusCode"), c.Pattern("fixedResponseConfig.statusCode", response.StatusCode, `[245]\d\d`),
		c.Length("fixedResponseConfig.messageBody", response.MessageBody, 0, 1024),
		c.Pattern("fixedResponseConfig.contentType", response.ContentType, `text/(plain|css|html)|application/(javascript|json)`),
	)
}

// targetGroupProtocols lists the protocols of the groups that a listener can forward to. A Lambda group has none.
var targetGroupProtocols = map[types.ProtocolEnum][]types.ProtocolEnum{
	"HTTP": {"HTTP", "HTTPS", ""}, "HTTPS": {"HTTP", "HTTPS", ""},
	"TCP": {"TCP", "TCP_UDP", "TCP_QUIC"}, "TLS": {"TCP", "TLS"}, "UDP": {"UDP", "TCP_UDP"}, "TCP_UDP": {"TCP_UDP"},
	"QUIC": {"QUIC", "TCP_QUIC"}, "TCP_QUIC": {"TCP_QUIC"}, "": {"GENEVE"},
}

func (r *region) checkAttachable(c *cloud.Call, l *types.Listener, arns []string) error {
	attached, loadBalancerARN := r.attachments(), *l.LoadBalancerArn
	for _, arn := range arns {
		g, err := get(c, r.Groups, targetGroupKind, arn)
		switch {
		case err != nil:
			return err
		case attached[arn] != "" && attached[arn] != loadBalancerARN:
			return &types.TargetGroupAssociationLimitException{Message: cloud.Message(
				"The following target groups cannot be associated with more than one load balancer: %s", arn)}
		case !slices.Contains(targetGroupProtocols[l.Protocol], g.Group.Protocol):
			return &types.IncompatibleProtocolsException{Message: cloud.Message(
				"The listener and the following target groups have incompatible protocols: %s", arn)}
		case g.Group.VpcId != nil && *g.Group.VpcId != *r.Balancers[loadBalancerARN].Balancer.VpcId:
			return misconfigured("The following target groups are in a different VPC than load balancer '%s': %s", loadBalancerARN, arn)
		case l.Protocol == types.ProtocolEnumHttp && cmp.Or(aws.ToString(g.Group.ProtocolVersion), "HTTP1") != "HTTP1":
			return &types.InvalidLoadBalancerActionException{Message: cloud.Message(
				"Listener protocol 'HTTP' is not supported with a target group with the protocol-version '%s'", *g.Group.ProtocolVersion)}
		}
		attached[arn] = loadBalancerARN
	}
	maps.DeleteFunc(attached, func(_, holder string) bool { return holder != loadBalancerARN })
	if len(attached) > maxGroupsPerLoadBalancer {
		return &types.TooManyUniqueTargetGroupsPerLoadBalancerException{Message: cloud.Message(
			"You have reached the maximum number of unique target groups that you can associate with a load balancer: [%d]", maxGroupsPerLoadBalancer)}
	}
	return nil
}
