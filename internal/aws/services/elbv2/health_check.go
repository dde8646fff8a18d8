package elbv2

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/aws/model"
)

type healthCheck struct {
	Enabled            bool     `tf:"enabled" default:"true" api:"HealthCheckEnabled"`
	Protocol           protocol `tf:"protocol" default:"HTTP" api:"HealthCheckProtocol"`
	Port               string   `tf:"port" default:"traffic-port" api:"HealthCheckPort"`
	Path               string   `tf:"path,computed" api:"HealthCheckPath"`
	Matcher            string   `tf:"matcher,computed" api:"-"`
	Interval           int32    `tf:"interval" default:"30" range:"5..300" api:"HealthCheckIntervalSeconds"`
	Timeout            int32    `tf:"timeout,computed" range:"2..120" api:"HealthCheckTimeoutSeconds"`
	HealthyThreshold   int32    `tf:"healthy_threshold" default:"3" range:"2..10" api:"HealthyThresholdCount"`
	UnhealthyThreshold int32    `tf:"unhealthy_threshold" default:"3" range:"2..10" api:"UnhealthyThresholdCount"`
}

func (h *healthCheck) isTCP() bool { return h.Protocol.upper() == types.ProtocolEnumTcp }

// healthCheckRequest leaves out the settings that AWS refuses for this kind of target group or protocol.
func (g *targetGroup) healthCheckRequest() *elbv2.ModifyTargetGroupInput {
	check := g.HealthCheck
	if check == nil {
		return &elbv2.ModifyTargetGroupInput{}
	}
	in := model.ToAPI[elbv2.ModifyTargetGroupInput](check)
	in.HealthCheckProtocol = check.Protocol.upper()
	if g.isLambda() {
		in.HealthCheckProtocol, in.HealthCheckPort = "", nil
	}
	switch {
	case check.isTCP():
		in.HealthCheckPath = nil
	case check.Matcher == "":
	case strings.EqualFold(string(g.ProtocolVersion), "GRPC"):
		in.Matcher = &types.Matcher{GrpcCode: &check.Matcher}
	default:
		in.Matcher = &types.Matcher{HttpCode: &check.Matcher}
	}
	return in
}

func reportedHealthCheck(found types.TargetGroup, prior *healthCheck) *healthCheck {
	check := model.NewFromAPI[healthCheck](&found)
	if found.Matcher != nil {
		check.Matcher = aws.ToString(cmp.Or(found.Matcher.HttpCode, found.Matcher.GrpcCode))
	}
	if found.TargetType == types.TargetTypeEnumLambda {
		check.copyProtocolAndPort(cmp.Or(prior, &healthCheck{}))
	}
	return check
}

// copyProtocolAndPort copies the protocol and port, which mean nothing in a Lambda group's check.
func (h *healthCheck) copyProtocolAndPort(from *healthCheck) {
	h.Protocol, h.Port = from.Protocol, from.Port
}
