package elbv2

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
)

type condition struct {
	HostHeader  *patterns       `tf:"host_header" api:"HostHeaderConfig"`
	PathPattern *patterns       `tf:"path_pattern" api:"PathPatternConfig"`
	HTTPHeader  *headerPatterns `tf:"http_header" api:"HttpHeaderConfig"`
	Method      *exactValues    `tf:"http_request_method" api:"HttpRequestMethodConfig"`
	SourceIP    *exactValues    `tf:"source_ip" api:"SourceIpConfig"`
	QueryString []queryPair     `tf:"query_string,set"`
}

type patterns struct {
	Values      []string `tf:"values,set"`
	RegexValues []string `tf:"regex_values,set"`
}

type headerPatterns struct {
	patterns
	HTTPHeaderName string `tf:"http_header_name,required"`
}

type exactValues struct {
	Values []string `tf:"values,required,set"`
}

type queryPair struct {
	Key   string `tf:"key"`
	Value string `tf:"value,required"`
}

// fields gives AWS's name for each block that is set.
func (c condition) fields() (names []string) {
	for name, set := range map[string]bool{
		"host-header": c.HostHeader != nil, "path-pattern": c.PathPattern != nil, "http-header": c.HTTPHeader != nil,
		"http-request-method": c.Method != nil, "source-ip": c.SourceIP != nil, "query-string": len(c.QueryString) > 0,
	} {
		if set {
			names = append(names, name)
		}
	}
	return names
}

func validateConditions(v *native.Validation, conditions []condition) {
	if v.Known("condition") && slices.ContainsFunc(conditions, func(c condition) bool { return len(c.fields()) != 1 }) {
		v.Errorf("condition", "Each condition takes exactly one of host_header, http_header, http_request_method, path_pattern, query_string and source_ip.")
	}
}

func requestConditions(conditions []condition) []types.RuleCondition {
	list := model.ToAPIList[types.RuleCondition](conditions)
	for i, c := range conditions {
		list[i].Field = model.Optional(cmp.Or(c.fields()...))
		if len(c.QueryString) > 0 {
			list[i].QueryStringConfig = &types.QueryStringConditionConfig{Values: model.ToAPIList[types.QueryStringKeyValuePair](c.QueryString)}
		}
	}
	return list
}

func reportedConditions(list []types.RuleCondition) []condition {
	conditions := model.FromAPIList[condition](list)
	for i, found := range list {
		// A rule that was made in the older, flat form may be reported in that form alone.
		switch c, flat := &conditions[i], (&patterns{found.Values, found.RegexValues}); aws.ToString(found.Field) {
		case "host-header":
			c.HostHeader = cmp.Or(c.HostHeader, flat)
		case "path-pattern":
			c.PathPattern = cmp.Or(c.PathPattern, flat)
		}
		if found.QueryStringConfig != nil {
			conditions[i].QueryString = model.FromAPIList[queryPair](found.QueryStringConfig.Values)
		}
	}
	return conditions
}
