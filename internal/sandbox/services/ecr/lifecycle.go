package ecr

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecr/types"

	"berth/internal/sandbox/cloud"
)

type rule struct {
	RulePriority int    `json:"rulePriority"`
	Description  string `json:"description,omitempty"`
	Selection    struct {
		TagStatus      string   `json:"tagStatus"`
		TagPrefixList  []string `json:"tagPrefixList,omitempty"`
		TagPatternList []string `json:"tagPatternList,omitempty"`
		StorageClass   string   `json:"storageClass,omitempty"`
		CountType      string   `json:"countType"`
		CountUnit      string   `json:"countUnit,omitempty"`
		CountNumber    int      `json:"countNumber"`
	} `json:"selection"`
	Action struct {
		Type               string `json:"type"`
		TargetStorageClass string `json:"targetStorageClass,omitempty"`
	} `json:"action"`
}

// normalizePolicy checks a policy, and gives it in ECR's own layout.
func normalizePolicy(text string) (*string, error) {
	var policy struct {
		Rules []rule `json:"rules"`
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&policy); err != nil {
		return nil, err
	}
	if len(policy.Rules) == 0 || len(policy.Rules) > 50 {
		return nil, errors.New("a policy has from 1 to 50 rules")
	}
	inOrder := slices.SortedFunc(slices.Values(policy.Rules), func(a, b rule) int { return cmp.Compare(a.RulePriority, b.RulePriority) })
	for i, r := range inOrder {
		switch s := r.Selection; {
		case r.RulePriority < 1 || i > 0 && inOrder[i-1].RulePriority == r.RulePriority:
			return nil, errors.New("each rule needs its own rulePriority, from 1 up")
		case !slices.Contains([]string{"tagged", "untagged", "any"}, s.TagStatus):
			return nil, errors.New("tagStatus must be tagged, untagged or any")
		case (s.TagStatus == "tagged") != (len(s.TagPrefixList)+len(s.TagPatternList) > 0):
			return nil, errors.New("tagPrefixList or tagPatternList goes with tagStatus=TAGGED, and no other")
		case s.TagStatus == "any" && r.Action.Type == "expire" && s.StorageClass == "" && i < len(inOrder)-1:
			return nil, errors.New("the rule for tagStatus=ANY must have the lowest priority")
		case s.CountType == "" || s.CountNumber < 1 || (s.CountType == "imageCountMoreThan") != (s.CountUnit == ""):
			return nil, errors.New("a selection needs a countType and a countNumber, and a countUnit only if it counts time")
		case r.Action.Type != "expire" && r.Action.Type != "transition":
			return nil, errors.New("the action's type must be expire or transition")
		}
	}
	restated, err := json.Marshal(policy)
	return new(string(restated)), err
}

func putLifecyclePolicy(c *cloud.Call, in *ecr.PutLifecyclePolicyInput) (*ecr.PutLifecyclePolicyOutput, error) {
	r, err := find(c, in.RegistryId, in.RepositoryName)
	if err := cmp.Or(err, c.Length("lifecyclePolicyText", in.LifecyclePolicyText, 100, 30720)); err != nil {
		return nil, err
	}
	text, err := normalizePolicy(*in.LifecyclePolicyText)
	if err != nil {
		return nil, c.Invalid("Invalid parameter at 'LifecyclePolicyText' failed to satisfy constraint: 'Lifecycle policy validation failure: %s'", err)
	}
	r.Lifecycle = text
	return &ecr.PutLifecyclePolicyOutput{RegistryId: r.RegistryId, RepositoryName: r.RepositoryName, LifecyclePolicyText: text}, nil
}

func getLifecyclePolicy(c *cloud.Call, in *ecr.GetLifecyclePolicyInput) (*ecr.GetLifecyclePolicyOutput, error) {
	r, err := find(c, in.RegistryId, in.RepositoryName)
	if err != nil {
		return nil, err
	} else if r.Lifecycle == nil {
		return nil, &types.LifecyclePolicyNotFoundException{Message: cloud.Message(
			"Lifecycle policy does not exist for the repository with name '%s' in the registry with id '%s'", *r.RepositoryName, c.AccountID)}
	}
	return &ecr.GetLifecyclePolicyOutput{RegistryId: r.RegistryId, RepositoryName: r.RepositoryName, LifecyclePolicyText: r.Lifecycle}, nil
}

func deleteLifecyclePolicy(c *cloud.Call, in *ecr.DeleteLifecyclePolicyInput) (*ecr.DeleteLifecyclePolicyOutput, error) {
	was, err := getLifecyclePolicy(c, &ecr.GetLifecyclePolicyInput{RegistryId: in.RegistryId, RepositoryName: in.RepositoryName})
	if err != nil {
		return nil, err
	}
	store.In(c).Repositories[*in.RepositoryName].Lifecycle = nil
	return cloud.Recast[ecr.DeleteLifecyclePolicyOutput](was), nil
}
