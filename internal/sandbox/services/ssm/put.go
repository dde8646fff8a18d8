package ssm

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"berth/internal/sandbox/cloud"
)

// keyOf takes a name or an ARN.
func keyOf(c *cloud.Call, reference string) string {
	return strings.TrimPrefix(strings.TrimPrefix(reference, c.ARN("ssm", "parameter")), "/")
}

var nameSyntax = regexp.MustCompile(`^(/?[\w.-]+|(/[\w.-]+){2,15})$`)

func checkName(c *cloud.Call, name string) error {
	switch folded := strings.ToLower(strings.TrimPrefix(name, "/")); {
	case strings.HasPrefix(folded, "aws"):
		return c.Error("AccessDeniedException", "No access to reserved parameter name: %s.", name)
	case strings.Contains(folded, "/") && !strings.HasPrefix(name, "/"):
		return c.Invalid("Parameter name must be a fully qualified name.")
	case strings.HasPrefix(folded, "ssm") || !nameSyntax.MatchString(name):
		return c.Invalid(
			`Parameter name: can't be prefixed with "ssm" (case-insensitive). If formed as a path, it can consist of sub-paths divided by slash symbol; ` +
				`each sub-path can be formed as a mix of letters, numbers and the following 3 symbols .-_`)
	}
	return c.Length("name", &name, 1, 2048)
}

func putParameter(c *cloud.Call, in *ssm.PutParameterInput) (*ssm.PutParameterOutput, error) {
	if err := cmp.Or(checkName(c, *in.Name), c.Length("value", in.Value, 1, 8192), c.Length("description", in.Description, 0, 1024),
		cloud.Enum(c, "type", in.Type), cloud.Enum(c, "tier", in.Tier), c.Count("tags", len(in.Tags), 0, cloud.MaxTags)); err != nil {
		return nil, err
	}
	key := keyOf(c, *in.Name)
	old := store.In(c).Parameters[key]
	switch overwrite := aws.ToBool(in.Overwrite); {
	case aws.ToString(in.Policies) != "":
		return nil, c.Lacks("parameter policies")
	case overwrite && len(in.Tags) > 0:
		return nil, c.Invalid("Invalid request: tags and overwrite can't be used together. To create a parameter with tags, please remove overwrite flag. " +
			"To update tags for an existing parameter, please use AddTagsToResource or RemoveTagsFromResource.")
	case old != nil && !overwrite:
		return nil, &types.ParameterAlreadyExists{Message: cloud.Message(
			"The parameter already exists. To overwrite this value, set the overwrite option in the request to true.")}
	case old == nil && in.Type == "":
		return nil, c.Invalid("A parameter type is required when you create a parameter.")
	case old == nil:
		old = &parameter{Tags: cloud.TagsOf(in.Tags),
			Metadata: types.ParameterMetadata{Name: in.Name, ARN: new(c.ARN("ssm", "parameter/"+key)),
				DataType: new("text"), Tier: types.ParameterTierStandard}}
	}
	m := old.Metadata
	m.Type, m.DataType = cmp.Or(in.Type, m.Type), cmp.Or(in.DataType, m.DataType)
	m.Description, m.AllowedPattern = cmp.Or(in.Description, m.Description), cmp.Or(in.AllowedPattern, m.AllowedPattern)
	m.Version, m.LastModifiedDate, m.LastModifiedUser, m.KeyId = m.Version+1, new(c.Now), new(c.GlobalARN("iam", "root")), nil
	if m.Type == types.ParameterTypeSecureString {
		m.KeyId = cmp.Or(in.KeyId, new("alias/aws/ssm"))
	} else if in.KeyId != nil {
		return nil, c.Invalid("KeyId is required for SecureString type parameter only.")
	}
	if err := cmp.Or(setTier(c, &m, in.Tier, len(*in.Value)), checkPattern(aws.ToString(m.AllowedPattern), *in.Value)); err != nil {
		return nil, err
	}
	store.In(c).Parameters[key] = &parameter{Metadata: m, Value: *in.Value, Tags: old.Tags}
	return &ssm.PutParameterOutput{Version: m.Version, Tier: m.Tier}, nil
}

func setTier(c *cloud.Call, m *types.ParameterMetadata, wanted types.ParameterTier, size int) error {
	switch large := size > 4096; {
	case wanted == types.ParameterTierStandard && m.Tier == types.ParameterTierAdvanced:
		return c.Invalid(
			"This parameter uses the advanced-parameter tier. You can't downgrade a parameter from the advanced-parameter tier to the standard-parameter tier.")
	case wanted == types.ParameterTierAdvanced || wanted == types.ParameterTierIntelligentTiering && large:
		m.Tier = types.ParameterTierAdvanced
	case large && m.Tier == types.ParameterTierStandard:
		return c.Invalid("Standard tier parameters support a maximum parameter value of 4096 characters. " +
			"To create a larger parameter value, upgrade the parameter to use the advanced-parameter tier.")
	}
	return nil
}

// checkPattern lets through a pattern in a syntax that only AWS's engine has.
func checkPattern(pattern, value string) error {
	if allowed, err := regexp.Compile(`^(?:` + pattern + `)$`); pattern != "" && err == nil && !allowed.MatchString(value) {
		return &types.ParameterPatternMismatchException{Message: cloud.Message("Parameter value, cannot be validated against allowedPattern: %s", pattern)}
	}
	return nil
}

func deleteParameter(c *cloud.Call, in *ssm.DeleteParameterInput) (*ssm.DeleteParameterOutput, error) {
	key := keyOf(c, *in.Name)
	if store.In(c).Parameters[key] == nil {
		return nil, &types.ParameterNotFound{}
	}
	delete(store.In(c).Parameters, key)
	return nil, nil
}
