package elb

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"berth/internal/sandbox/cloud"
)

const desyncMode = "elb.http.desyncmitigationmode"

func configureHealthCheck(c *cloud.Call, in *elb.ConfigureHealthCheckInput) (*elb.ConfigureHealthCheckOutput, error) {
	b, err := get(c, *in.LoadBalancerName)
	check := in.HealthCheck
	if err := cmp.Or(err, c.Require(check, "Target", "Interval", "Timeout", "HealthyThreshold", "UnhealthyThreshold"),
		c.Pattern("healthCheck.target", check.Target, `(?i)(TCP|SSL):\d{1,5}|HTTPS?:\d{1,5}/\S*`),
		c.Range("healthCheck.interval", check.Interval, 5, 300), c.Range("healthCheck.timeout", check.Timeout, 2, 60),
		c.Range("healthCheck.healthyThreshold", check.HealthyThreshold, 2, 10), c.Range("healthCheck.unhealthyThreshold", check.UnhealthyThreshold, 2, 10),
	); err != nil {
		return nil, err
	} else if *check.Timeout >= *check.Interval {
		return nil, c.Invalid("HealthCheck timeout must be less than interval")
	}
	b.Description.HealthCheck = check
	return &elb.ConfigureHealthCheckOutput{HealthCheck: check}, nil
}

func describeAttributes(_ *cloud.Call, b *loadBalancer, _ *elb.DescribeLoadBalancerAttributesInput) (*elb.DescribeLoadBalancerAttributesOutput, error) {
	return &elb.DescribeLoadBalancerAttributesOutput{LoadBalancerAttributes: &b.Attributes}, nil
}

func modifyAttributes(c *cloud.Call, b *loadBalancer, in *elb.ModifyLoadBalancerAttributesInput) (*elb.ModifyLoadBalancerAttributesOutput, error) {
	old, a := b.Attributes, *in.LoadBalancerAttributes
	a.AccessLog, a.CrossZoneLoadBalancing = cmp.Or(a.AccessLog, old.AccessLog), cmp.Or(a.CrossZoneLoadBalancing, old.CrossZoneLoadBalancing)
	a.ConnectionDraining, a.ConnectionSettings = cmp.Or(a.ConnectionDraining, old.ConnectionDraining), cmp.Or(a.ConnectionSettings, old.ConnectionSettings)
	a.ConnectionDraining.Timeout = cmp.Or(a.ConnectionDraining.Timeout, old.ConnectionDraining.Timeout)
	if len(a.AdditionalAttributes) == 0 {
		a.AdditionalAttributes = old.AdditionalAttributes
	}
	if err := checkAttributes(c, a); err != nil {
		return nil, err
	}
	b.Attributes = a
	return &elb.ModifyLoadBalancerAttributesOutput{LoadBalancerName: in.LoadBalancerName, LoadBalancerAttributes: in.LoadBalancerAttributes}, nil
}

// checkAttributes takes any bucket to exist and to accept logs.
func checkAttributes(c *cloud.Call, a types.LoadBalancerAttributes) error {
	for _, extra := range a.AdditionalAttributes {
		if aws.ToString(extra.Key) != desyncMode {
			return &types.LoadBalancerAttributeNotFoundException{Message: cloud.Message("The attribute '%s' does not exist", aws.ToString(extra.Key))}
		} else if err := c.Pattern("additionalAttributes.member.value", extra.Value, `monitor|defensive|strictest`); err != nil {
			return err
		}
	}
	if interval := a.AccessLog.EmitInterval; interval != nil && *interval != 5 && *interval != 60 {
		return misconfigured("The access log's emit interval must be 5 or 60 minutes")
	} else if a.AccessLog.Enabled && aws.ToString(a.AccessLog.S3BucketName) == "" {
		return misconfigured("An S3 bucket must be specified to enable access logs")
	}
	return cmp.Or(c.Require(a.ConnectionSettings, "IdleTimeout"), c.Range("connectionSettings.idleTimeout", a.ConnectionSettings.IdleTimeout, 1, 4000),
		c.Range("connectionDraining.timeout", a.ConnectionDraining.Timeout, 1, 3600))
}
