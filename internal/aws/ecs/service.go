package ecs

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"berth/internal/aws/iam"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
	"berth/internal/aws/same"
	"berth/internal/provider"
)

const defaultCluster = "default"

var serviceResource = native.Resource[service]{
	Name:     "aws_ecs_service",
	Version:  1,
	Timeouts: native.Timeouts{Create: 20 * time.Minute, Update: 20 * time.Minute, Delete: 20 * time.Minute},
	Shapes:   []any{ecs.CreateServiceInput{}, types.Service{}, types.DeploymentConfiguration{}, types.AwsVpcConfiguration{}},
	Validate: validateService,
	Plan:     planService,
	Create:   createService,
	Read:     readService,
	Update:   updateService,
	Delete:   deleteService,

	Tag: func(c *native.Call, s *service, set map[string]string, remove []string) error {
		return retag(c, s.ID, set, remove)
	},

	Find: func(_ *native.Call, s *service) (string, error) {
		if s.Name == "" || s.Cluster == "" {
			return "", nil
		}
		return s.Cluster.Short() + "/" + string(s.Name), nil
	},

	Import: func(c *native.Call, s *service) error {
		_, path, isARN := strings.Cut(s.ID, ":service/")
		if !isARN {
			path = s.ID
		}
		cluster, serviceName, _ := strings.Cut(path, "/")
		if !nameSyntax.MatchString(cluster) || !nameSyntax.MatchString(serviceName) {
			return errors.New("the id must be CLUSTER/SERVICE")
		}
		found, err := FindService(c, cluster, serviceName)
		s.ID, s.Cluster = serviceName, same.Name(aws.ToString(found.ClusterArn))
		return err
	},
}

// ServiceThing is what a run touches when it creates a service. Both parts are names or ARNs.
func ServiceThing(cluster, service string) native.Thing {
	return native.Thing{Kind: "service", Name: same.Name(cluster).Short() + "/" + same.Name(service).Short()}
}

// transient lists what a create or an update may wait out. An error about something that this run
// has not changed is unlikely to pass, and gets a short wait or none.
func (s *service) transient(c *native.Call) []retry.Rule {
	rules := []retry.Rule{linkedRoleIsNew}
	if !s.Role.Linked() {
		patience := 30 * time.Second
		if c.Touched(iam.Role(string(s.Role))) {
			patience = 4 * time.Minute
		}
		rules = append(rules, retry.Rule{
			Code: invalidParameter, Contains: "Unable to assume role",
			Because: "a new IAM role or policy takes time to reach ECS", For: patience,
		})
	}
	for _, balancer := range s.LoadBalancers {
		if c.Touched(native.Thing{Kind: "new load balancing object", Name: balancer.TargetGroupARN}) {
			rules = append(rules, retry.Rule{
				Code: invalidParameter, Contains: balancer.TargetGroupARN + " does not have an associated load balancer",
				Because: "no listener or rule forwards to the target group yet", For: 4 * time.Minute,
			})
		}
	}
	if c.Touched(clusterThing(string(s.Cluster))) {
		rules = append(rules, retry.Rule{Code: clusterNotFound, Because: "ECS does not show the new cluster yet", For: time.Minute}, retry.Rule{
			Code: invalidParameter, Contains: "capacity provider that is not associated with the cluster",
			Because: "the cluster does not have the capacity provider yet", For: 30 * time.Second,
		})
	}
	return rules
}

func createService(c *native.Call, s *service) error {
	in, written := s.createInput(), s.TaskDefinition
	in.ClientToken = &c.Token
	out, err := retry.Call(c, Client(c).CreateService, in, append(s.transient(c), retry.Rule{
		Code: invalidParameter, Contains: "still Draining", Because: "a deleted service of this name is still draining",
	})...)
	if err != nil {
		return err
	}
	s.fill(out.Service)
	s.noteRevision(c, written, written.Bare())
	if in.CapacityProviderStrategy == nil {
		c.Note(noteInherited, fingerprint(s.CapacityProviderStrategy))
	}
	c.Created()
	c.Filled()
	c.Touch(ServiceThing(string(s.Cluster), s.ID))
	if !s.WaitForSteadyState && !c.Wait {
		return nil
	}
	return Watch(c, out.Service)
}

func readService(c *native.Call, s *service) error {
	found, err := FindService(c, string(s.Cluster), s.ID)
	if err != nil {
		return err
	}
	before := s.TaskDefinition
	s.fill(&found)
	s.TagsAll = tagMap(found.Tags)
	current, err := s.isNewest(c, before)
	if err != nil {
		return err
	}
	s.noteRevision(c, before, current)
	if primary := Primary(&found); primary != nil && failing(&found, primary) {
		c.Warn("The service's last deployment failed", "The service is set to %s, whose tasks do not stay up. %s", TaskRef(aws.ToString(primary.TaskDefinition)).Short(), describeServing(&found))
	}
	return s.noteInheritance(c)
}

func failing(s *types.Service, primary *types.Deployment) bool {
	unfinished := len(s.Deployments) > 1 || primary.RunningCount < s.DesiredCount
	return primary.RolloutState == types.DeploymentRolloutStateFailed || unfinished && int(primary.FailedTasks) >= FailureThreshold(s.DesiredCount)
}

func updateService(c *native.Call, old, s *service) error {
	in, needed := s.updateInput(c, old)
	if !needed {
		return nil
	}
	out, err := retry.Call(c, Client(c).UpdateService, in, s.transient(c)...)
	if retry.Is(err, serviceGone...) {
		return fmt.Errorf("the service was deleted after the plan was made; plan again to create it: %w", native.GoneIf(err, serviceGone...))
	} else if err != nil {
		return err
	}
	written := TaskRef(c.Written("task_definition"))
	s.fill(out.Service)
	s.noteRevision(c, written, written.Bare())
	if s.WaitForSteadyState || c.Wait {
		err = Watch(c, out.Service)
	}
	if errors.Is(err, provider.ErrStopped) && s.SigintRollback {
		return stopDeployment(c, out.Service, err)
	}
	if failure, failed := errors.AsType[*RolloutError](err); failed {
		s.fill(failure.Service)
		s.TaskDefinition = cmp.Or(Serving(failure.Service), s.TaskDefinition)
		if !same.IsARN(string(written)) {
			s.TaskDefinition = s.TaskDefinition.Short()
		}
		s.noteRevision(c, "", false)
	} else if err != nil {
		return err
	}
	c.Filled()
	return err
}

// stopDeployment asks ECS to roll back the deployment whose wait was interrupted. It always returns an error.
func stopDeployment(c *native.Call, s *types.Service, interrupted error) error {
	listed, err := Client(c).ListServiceDeployments(c, &ecs.ListServiceDeploymentsInput{
		Cluster: s.ClusterArn, Service: s.ServiceName,
		Status: []types.ServiceDeploymentStatus{types.ServiceDeploymentStatusPending, types.ServiceDeploymentStatusInProgress},
	})
	if err == nil && len(listed.ServiceDeployments) == 0 {
		return interrupted
	} else if err == nil {
		_, err = Client(c).StopServiceDeployment(c, &ecs.StopServiceDeploymentInput{
			ServiceDeploymentArn: listed.ServiceDeployments[0].ServiceDeploymentArn, StopType: types.StopServiceDeploymentStopTypeRollback,
		})
	}
	if err != nil {
		return fmt.Errorf("%w. The rollback that sigint_rollback asks for failed: %w", interrupted, err)
	}
	return fmt.Errorf("%w. ECS is rolling the deployment back, as sigint_rollback asks", interrupted)
}

var serviceGone = []string{"ServiceNotActiveException", "ServiceNotFoundException", clusterNotFound}

func deleteService(c *native.Call, s *service) error {
	cluster := cmp.Or(string(s.Cluster), defaultCluster)
	var err error
	if !s.daemon() && !s.ForceDelete {
		_, err = Client(c).UpdateService(c, &ecs.UpdateServiceInput{Cluster: &cluster, Service: &s.ID, DesiredCount: aws.Int32(0)})
	}
	if err == nil {
		_, err = retry.Call(c, Client(c).DeleteService, &ecs.DeleteServiceInput{Cluster: &cluster, Service: &s.ID, Force: &s.ForceDelete}, retry.Rule{
			Code: invalidParameter, Contains: "cannot be stopped while deployments are active", Because: "a deployment of the service is still active",
		})
	}
	// A service that someone else has deleted may still be draining.
	if err := retry.Ignore(err, serviceGone...); err != nil {
		return err
	}
	return retry.Until(c, func() (string, error) {
		found, err := describeService(c, cluster, s.ID)
		if err != nil || aws.ToString(found.Status) == inactive {
			return "", err
		}
		return fmt.Sprintf("the service is draining, with %d tasks left", found.RunningCount+found.PendingCount), nil
	})
}

var services = &native.Batch[types.Service]{Max: 10, Fetch: func(c *native.Call, cluster string, names []string) (map[string]types.Service, error) {
	out, err := Client(c).DescribeServices(c, &ecs.DescribeServicesInput{Cluster: &cluster, Services: names, Include: []types.ServiceField{types.ServiceFieldTags}})
	if retry.Is(err, clusterNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return index(out.Services, func(found types.Service) (name, arn *string, status string) {
		return found.ServiceName, found.ServiceArn, aws.ToString(found.Status)
	}), unexpected(out.Failures)
}}

// describeService asks by name, which serves both formats of ARN and lets all spellings share a batch.
func describeService(c *native.Call, cluster, service string) (types.Service, error) {
	if same.IsARN(cluster) && strings.HasPrefix(cluster, c.ARN("ecs", "")) {
		cluster = same.Name(cluster).Short()
	}
	return services.Get(c, cmp.Or(cluster, defaultCluster), same.Name(service).Short())
}

// FindService reads a service, given names or ARNs. One that is not ACTIVE is native.ErrGone.
func FindService(c *native.Call, cluster, service string) (types.Service, error) {
	found, err := describeService(c, cluster, service)
	if err == nil && aws.ToString(found.Status) != active {
		return found, native.ErrGone
	}
	return found, err
}
