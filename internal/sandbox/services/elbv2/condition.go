package elbv2

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/sandbox/cloud"
)

const maxConditionValues = 5

func completeConditions(c *cloud.Call, conditions []types.RuleCondition) ([]types.RuleCondition, error) {
	if len(conditions) == 0 {
		return nil, c.Invalid("A condition must be specified")
	}
	conditions, seen, total := slices.Clone(conditions), map[string]bool{}, 0
	for i := range conditions {
		field := aws.ToString(conditions[i].Field)
		count, err := completeCondition(c, &conditions[i])
		switch {
		case err != nil:
			return nil, err
		case count == 0:
			return nil, c.Invalid("A condition value must be specified for '%s'", field)
		case seen[field] && field != "http-header" && field != "query-string":
			return nil, c.Invalid("A rule can only have one '%s' condition", field)
		}
		seen[field], total = true, total+count
	}
	if total > maxConditionValues {
		return nil, c.Invalid("A rule can only have '%d' condition values and regex values", maxConditionValues)
	}
	return conditions, nil
}

// completeCondition counts a condition's values. Hosts and paths are reported in the older, flat form too.
func completeCondition(c *cloud.Call, condition *types.RuleCondition) (int, error) {
	switch field := aws.ToString(condition.Field); {
	case field == "host-header":
		config := cmp.Or(condition.HostHeaderConfig, &types.HostHeaderConditionConfig{Values: condition.Values, RegexValues: condition.RegexValues})
		condition.HostHeaderConfig, condition.Values = config, config.Values
		return len(config.Values) + len(config.RegexValues), nil
	case field == "path-pattern":
		config := cmp.Or(condition.PathPatternConfig, &types.PathPatternConditionConfig{Values: condition.Values, RegexValues: condition.RegexValues})
		condition.PathPatternConfig, condition.Values = config, config.Values
		return len(config.Values) + len(config.RegexValues), nil
	case field == "http-header" && condition.HttpHeaderConfig != nil:
		return len(condition.HttpHeaderConfig.Values) + len(condition.HttpHeaderConfig.RegexValues), c.Require(condition.HttpHeaderConfig, "HttpHeaderName")
	case field == "http-request-method" && condition.HttpRequestMethodConfig != nil:
		return len(condition.HttpRequestMethodConfig.Values), nil
	case field == "query-string" && condition.QueryStringConfig != nil:
		return len(condition.QueryStringConfig.Values), nil
	case field == "source-ip" && condition.SourceIpConfig != nil:
		for _, block := range condition.SourceIpConfig.Values {
			if _, err := netip.ParsePrefix(block); err != nil {
				return 0, c.Invalid("The specified value '%s' is not a valid CIDR block", block)
			}
		}
		return len(condition.SourceIpConfig.Values), nil
	default:
		return 0, c.Invalid(
			"Condition field '%s' must be one of 'http-header, http-request-method, "+
				"host-header, query-string, source-ip, path-pattern', with its configuration", field)
	}
}

func checkTransforms(c *cloud.Call, transforms []types.RuleTransform) error {
	seen := map[types.TransformTypeEnum]bool{}
	for _, t := range transforms {
		if err := cmp.Or(c.Require(t, "Type"), cloud.Enum(c, "transforms.member.type", t.Type)); err != nil {
			return err
		}
		if isURL := t.Type == types.TransformTypeEnumUrlRewrite; seen[t.Type] ||
			isURL != (t.UrlRewriteConfig != nil) || isURL == (t.HostHeaderRewriteConfig != nil) {
			return c.Invalid("A rule can have one transform of type '%s', with that type's configuration alone", t.Type)
		}
		seen[t.Type] = true
	}
	return nil
}
