package checks

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"berth/internal/aws/attr"
	"berth/internal/aws/link"
)

// supportingRules are for the services that a stack uses beside ECS.
var supportingRules = []Rule{
	{"repository-settings", Refusal, []string{"aws_ecr_repository"},
		"A repository has exclusion filters exactly when its `image_tag_mutability` ends in `_WITH_EXCLUSION`, and no `kms_key` with `AES256`.",
		"The repository's settings do not fit together", onChange(repositorySettings)},
	{"lifecycle-policy", Refusal, []string{"aws_ecr_lifecycle_policy"},
		"An ECR lifecycle policy has 1 to 50 rules, each with its own priority, a whole selection and an action. " +
			"The rule that expires `any` image comes last.",
		"ECR does not take this lifecycle policy", onChange(lifecyclePolicy)},
	{"parameter-value", Refusal, []string{"aws_ssm_parameter"},
		"A parameter's value has at most 8,192 characters, or 4,096 in the `Standard` tier, and matches its `allowed_pattern`.",
		"Parameter Store does not take this value", onChange(parameterValue)},
	{"function-settings", Refusal, link.FunctionRole.From,
		"A function made from an image has no `handler`, `runtime` or `layers`. Log levels go with the `JSON` format, " +
			"and subnets with security groups. Its role trusts `lambda.amazonaws.com`.",
		"The function's settings do not fit together", onChange(functionSettings)},
	{"function-environment", Refusal, link.FunctionRole.From,
		"A function's variables have at most 4 KB together, and names that Lambda takes and does not keep for itself.",
		"Lambda does not take these variables", onChange(functionEnvironment)},
}

func repositorySettings(c *check) {
	mutability, filters := c.written("image_tag_mutability"), c.written("image_tag_mutability_exclusion_filter")
	excludes := strings.HasSuffix(mutability.Text(), "_WITH_EXCLUSION")
	if excludes && absent(filters) || !excludes && !mutability.Unknown() && present(filters) {
		c.report("Exclusion filters go with an image_tag_mutability that ends in _WITH_EXCLUSION.", "Set both, or neither.", at(mutability),
			at(filters))
	}
	key := c.written("encryption_configuration", "kms_key")
	if present(key) && textOr(c.written("encryption_configuration", "encryption_type"), "AES256") == "AES256" {
		c.report("AES256, which is the default, uses no key of yours.", `Set encryption_type = "KMS", or remove kms_key.`, at(key))
	}
}

type lifecycleRule struct {
	RulePriority int
	Description  string
	Selection    struct {
		TagStatus, StorageClass, CountType, CountUnit string
		TagPrefixList, TagPatternList                 []string
		CountNumber                                   int
	}
	Action struct{ Type, TargetStorageClass string }
}

func lifecyclePolicy(c *check) {
	text := c.get("policy")
	if !present(text) {
		return
	}
	var policy struct{ Rules []lifecycleRule }
	if err := decodeStrictly(text.Text(), &policy); err != nil || len(policy.Rules) == 0 || len(policy.Rules) > 50 {
		c.report("A policy is a list of 1 to 50 rules, with only the keys and types that ECR has.",
			"Give each rule a rulePriority, a selection and an action, with numbers written as numbers.", at(text))
		return
	}
	slices.SortFunc(policy.Rules, func(a, b lifecycleRule) int { return cmp.Compare(a.RulePriority, b.RulePriority) })
	for i, rule := range policy.Rules {
		if fault := rule.fault(policy.Rules[i+1:]); fault != "" {
			c.report(fmt.Sprintf("In order of priority, rule number %d %s.", i+1, fault), "Change it to fit.", at(text))
		}
	}
}

func (r lifecycleRule) fault(later []lifecycleRule) string {
	s := r.Selection
	sameClass := func(other lifecycleRule) bool { return other.Selection.StorageClass == s.StorageClass }
	switch {
	case r.RulePriority < 1 || len(later) > 0 && later[0].RulePriority == r.RulePriority:
		return "needs a rulePriority of its own, from 1 up"
	case !slices.Contains([]string{"tagged", "untagged", "any"}, s.TagStatus):
		return "needs a tagStatus of tagged, untagged or any"
	case (s.TagStatus == "tagged") != (len(s.TagPrefixList)+len(s.TagPatternList) > 0):
		return "must have a tagPrefixList or tagPatternList exactly when its tagStatus is tagged"
	case s.TagStatus == "any" && r.Action.Type == "expire" && slices.ContainsFunc(later, sameClass):
		return "selects any image, so it must have the highest rulePriority"
	case s.CountType == "" || s.CountNumber < 1 || (s.CountType == "imageCountMoreThan") != (s.CountUnit == ""):
		return "needs a countType and a countNumber, and a countUnit exactly when it counts days"
	case r.Action.Type != "expire" && r.Action.Type != "transition":
		return "needs an action of the type expire or transition"
	}
	return ""
}

func parameterValue(c *check) {
	tier, pattern := c.written("tier"), c.written("allowed_pattern")
	// An account may make Advanced its default tier, and AWS reads patterns that Go cannot.
	allowed, err := regexp.Compile(pattern.Text())
	for _, value := range []attr.Value{c.written("value"), c.written("insecure_value")} {
		switch length := utf8.RuneCountInString(value.Text()); {
		case length > 8192:
			c.report("A value has at most 8192 characters.", "Keep it elsewhere, such as in Secrets Manager or S3.", at(value))
		case length > 4096 && (absent(tier) || tier.Text() == "Standard") && c.get("tier").Text() != "Advanced":
			c.reportIf(present(tier), "A value in the Standard tier has at most 4096 characters.", `Set tier = "Advanced".`, at(value),
				at(tier))
		case length > 0 && err == nil && !allowed.MatchString(value.Text()):
			c.report("It does not match allowed_pattern.", "Change one of them.", at(value), at(pattern))
		}
	}
}

func functionSettings(c *check) {
	for _, name := range []string{"handler", "runtime", "layers"} {
		if setting := c.written(name); present(setting) && c.get("package_type").Text() == "Image" {
			c.report(fmt.Sprintf("A function made from an image has no %s.", name), "Remove it.", at(setting))
		}
	}
	for _, name := range []string{"application_log_level", "system_log_level"} {
		if level := c.written("logging_config", name); present(level) && c.get("logging_config", "log_format").Text() == "Text" {
			c.report("Lambda filters logs by level only in the JSON format.", `Set log_format = "JSON", or remove `+name+".", at(level))
		}
	}
	subnets, groups := c.written("vpc_config", "subnet_ids"), c.written("vpc_config", "security_group_ids")
	if present(subnets) && absent(groups) || absent(subnets) && present(groups) {
		c.report("A function in a VPC needs both subnets and security groups.", "Give it both, or neither.", at(c.get("vpc_config")))
	}
	c.wantTrust(link.FunctionRole, "lambda.amazonaws.com")
}

var (
	variableName      = regexp.MustCompile(`^[a-zA-Z]\w+$`)
	reservedVariables = strings.Fields(`AWS_REGION AWS_DEFAULT_REGION AWS_EXECUTION_ENV AWS_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
		AWS_SESSION_TOKEN AWS_LAMBDA_FUNCTION_NAME AWS_LAMBDA_FUNCTION_MEMORY_SIZE AWS_LAMBDA_FUNCTION_VERSION AWS_LAMBDA_LOG_GROUP_NAME
		AWS_LAMBDA_LOG_STREAM_NAME AWS_LAMBDA_RUNTIME_API LAMBDA_TASK_ROOT LAMBDA_RUNTIME_DIR`)
)

func functionEnvironment(c *check) {
	variables := c.written("environment", "variables")
	if !present(variables) {
		return
	}
	size := 0
	for key, value := range variables.Elements() {
		name := key.AsString()
		size += len(name) + len(attr.Value{Value: value}.Text())
		switch {
		case value.IsNull():
		case slices.Contains(reservedVariables, name):
			c.report(fmt.Sprintf("Lambda sets %s itself.", name), "Remove it, or use another name.", at(variables))
		case !variableName.MatchString(name):
			c.report("A variable's name is a letter, then one or more letters, digits and underscores.", "Change it to fit.", at(variables))
		}
	}
	if size > 4096 {
		c.report("Their names and values have more than 4 KB together.", "Move some into Parameter Store or a file.", at(variables))
	}
}
