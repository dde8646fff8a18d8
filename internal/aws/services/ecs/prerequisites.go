package ecs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"berth/internal/aws/native"
	"berth/internal/aws/sdk"
	"berth/internal/provider"
)

// The kinds of prerequisite that a first apply may leave to its user.
const (
	NeedsImage    = "image"    // Named by a repository that this run creates.
	NeedsSecret   = "secret"   // Named by a secret that this run creates with no value.
	NeedsInstance = "instance" // Named by a cluster for which no instance is declared.
)

// What ECS says when a cluster has no instance, and when a secret has no value.
const (
	noInstancesEvent = "No Container Instances were found in your cluster"
	noSecretValue    = "can't find the specified secret value for staging label"
)

type prerequisites []provider.Prerequisite

// missing says what the user must still do before the service's tasks can start.
func (needs prerequisites) missing(c *native.Call, s *types.Service) (toDo []string) {
	if s.DesiredCount == 0 && s.SchedulingStrategy != types.SchedulingStrategyDaemon {
		return nil
	}
	for _, need := range needs {
		switch {
		case need.Kind == NeedsImage && !hasImages(c, need.Name):
			toDo = append(toDo, fmt.Sprintf("Push its image to the new repository %s.", need.Name))
		case need.Kind == NeedsSecret:
			toDo = append(toDo, fmt.Sprintf("Give the new secret %s a value.", need.Name))
		case need.Kind == NeedsInstance && lacksInstances(c, s):
			toDo = append(toDo, addInstance(need))
		}
	}
	return toDo
}

func addInstance(need provider.Prerequisite) string {
	return fmt.Sprintf("Let an instance join the cluster %s: it has none, and the configuration declares none.", need.Name)
}

// hasImages finds an image that this run has pushed. Where it cannot tell, a repository so new is taken to be empty.
func hasImages(c *native.Call, repository string) bool {
	out, err := sdk.ECR(c).DescribeImages(c, &ecr.DescribeImagesInput{RepositoryName: &repository})
	return err == nil && len(out.ImageDetails) > 0
}

// lacksInstances is false where the cluster cannot be read. The service's events then tell.
func lacksInstances(c *native.Call, s *types.Service) bool {
	if len(s.CapacityProviderStrategy) > 0 || s.LaunchType == types.LaunchTypeFargate {
		return false // A capacity provider starts instances when tasks need them.
	}
	cluster, err := FindCluster(c, aws.ToString(s.ClusterArn))
	return err == nil && cluster.RegisteredContainerInstancesCount == 0
}

func (needs prerequisites) instance() int {
	return slices.IndexFunc(needs, func(need provider.Prerequisite) bool { return need.Kind == NeedsInstance })
}

// sign is the text of an event that shows a prerequisite to be missing, or "".
func (needs prerequisites) sign() string {
	if needs.instance() < 0 {
		return ""
	}
	return noInstancesEvent
}

// shownBy finds a missing prerequisite in the way that a wait has ended.
func (needs prerequisites) shownBy(err error, created bool) (toDo []string) {
	if errors.Is(err, errSignSeen) {
		return []string{addInstance(needs[needs.instance()])}
	}
	failure, failed := errors.AsType[*RolloutError](err)
	if failed && created && failure.Task != nil && strings.Contains(failure.Task.Reason, noSecretValue) {
		return []string{"Give its secret a value. ECS said: " + failure.Task.Reason}
	}
	return nil
}

func warnOfToDo(c *native.Call, s *service, toDo []string) {
	c.Warn("The service cannot start its tasks yet",
		"It is in place, and berth has not waited for it. "+
			"Still to do:\n\n  - %s\n\nThen run \"berth redeploy %s/%s\", which starts its tasks and waits for them.",
		strings.Join(toDo, "\n  - "), s.Cluster.Short(), s.Name)
}
