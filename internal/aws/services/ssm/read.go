package ssm

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

// The scopes of the values batch.
const (
	decrypted = "decrypted"
	sealed    = "sealed"
)

// listingLag is how far DescribeParameters may trail a put.
const listingLag = 30 * time.Second

func readParameter(c *native.Call, p *parameter) error {
	scope := decrypted
	if p.HasValueWO {
		scope = sealed
	}
	found, err := valueOf(c, scope, p.Name)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := retry.Until(c, func() (string, error) {
		described, err := metadata.Get(c, "", aws.ToString(found.Name))
		switch missing := errors.Is(err, native.ErrGone); {
		case (missing || err == nil && described.Version < found.Version) && time.Since(start) < listingLag:
			return "Parameter Store does not list the parameter's latest version yet", nil
		case missing:
			return "", errors.New("the parameter exists, but DescribeParameters does not list it")
		case err == nil:
			described.Name = &p.Name
			model.FromAPI(p, &described)
		}
		return "", err
	}); err != nil {
		return err
	}
	p.ARN, p.Type, p.Version = aws.ToString(found.ARN), found.Type, found.Version
	switch {
	case p.HasValueWO:
		p.Value, p.InsecureValue = "", ""
	case p.InsecureValue != "" && p.Type != types.ParameterTypeSecureString:
		p.InsecureValue = aws.ToString(found.Value)
	default:
		p.Value, p.InsecureValue = aws.ToString(found.Value), ""
	}
	tags, err := Client(c).ListTagsForResource(c, &ssm.ListTagsForResourceInput{ResourceType: types.ResourceTypeForTaggingParameter, ResourceId: &p.Name})
	if c.TagsUnavailable(err) {
		return nil
	} else if err != nil {
		return err
	}
	p.TagsAll = model.FromPairs(tags.TagList)
	return nil
}

// valueOf falls back on the call that the official provider makes, which is a permission of its own.
func valueOf(c *native.Call, scope, name string) (types.Parameter, error) {
	found, err := values.Get(c, scope, name)
	if !retry.Withheld(err) {
		return found, err
	}
	out, err := Client(c).GetParameter(c, &ssm.GetParameterInput{Name: &name, WithDecryption: new(scope == decrypted)})
	if err != nil {
		return found, native.GoneIf(err, "ParameterNotFound")
	}
	return *out.Parameter, nil
}

var values = &native.Batch[types.Parameter]{Max: 10, Fetch: func(c *native.Call, scope string, names []string) (map[string]types.Parameter, error) {
	out, err := Client(c).GetParameters(c, &ssm.GetParametersInput{Names: names, WithDecryption: new(scope == decrypted)})
	if err != nil {
		return nil, err
	}
	return byName(names, out.Parameters, func(p types.Parameter) *string { return p.Name }), nil
}}

var metadata = &native.Batch[types.ParameterMetadata]{Max: 50,
	Fetch: func(c *native.Call, _ string, names []string) (map[string]types.ParameterMetadata, error) {
		all, err := native.List[types.ParameterMetadata](c, Client(c).DescribeParameters, &ssm.DescribeParametersInput{
			ParameterFilters: []types.ParameterStringFilter{{Key: new("Name"), Option: new("Equals"), Values: names}}, MaxResults: aws.Int32(50),
		})
		return byName(names, all, func(p types.ParameterMetadata) *string { return p.Name }), err
	}}

// byName pairs answers with the names asked for. At the top level, "name" and "/name" are one parameter.
func byName[T any](names []string, all []T, nameOf func(T) *string) map[string]T {
	found := map[string]T{}
	for _, name := range names {
		if at := slices.IndexFunc(all, func(one T) bool {
			return strings.TrimPrefix(aws.ToString(nameOf(one)), "/") == strings.TrimPrefix(name, "/")
		}); at >= 0 {
			found[name] = all[at]
		}
	}
	return found
}
