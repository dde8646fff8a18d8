package ec2

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"berth/internal/aws/native"
	"berth/internal/aws/sdk"
	"berth/internal/aws/session"
)

// survey is a listing of a whole region, which all the removals of a run share, since the account's deployments
// draw on the same rate limits. The caller may not be allowed to list everything, so it holds what could be seen.
type survey[T any] struct {
	found T
	begun time.Time
}

// surveyLife is how long a survey is believed when it shows no user. At worst, a removal waits that long in vain.
const surveyLife = 5 * time.Minute

type surveyKey[T any] struct{ region string }

// surveyed names the users of an object. Any user fails a removal, so one is only believed if it was seen after the question was put.
func surveyed[T any](c *native.Call, list func(*native.Call) T, users func(T) []string) []string {
	asked := time.Now()
	defer c.Lock(native.Thing{Kind: "survey", Name: c.Region})()
	last := session.Shared(c.Session, surveyKey[T]{c.Region}, func() *survey[T] { return new(survey[T]) })
	if names := users(last.found); last.begun.After(asked) || len(names) == 0 && time.Since(last.begun) < surveyLife {
		return names
	}
	last.begun = time.Now()
	last.found = list(c)
	return users(last.found)
}

// workloads are a region's ECS services, and its tasks that no service started.
type workloads struct {
	services []ecstypes.Service
	tasks    []ecstypes.Task
}

// ecsUsers names the services that go on starting tasks with the object, and the one-off tasks that nobody has stopped.
func ecsUsers(c *native.Call, u use) []string {
	return surveyed(c, listWorkloads, func(all workloads) (names []string) {
		for _, service := range all.services {
			if u.byService(service) {
				names = append(names, "the tasks of the ECS service "+aws.ToString(service.ServiceName))
			}
		}
		for _, task := range all.tasks {
			if u.byTask(task) {
				names = append(names, "the task "+path.Base(aws.ToString(task.TaskArn))+" of the cluster "+path.Base(aws.ToString(task.ClusterArn)))
			}
		}
		return names
	})
}

func listWorkloads(c *native.Call) (all workloads) {
	clusters, _ := native.List[string](c, sdk.ECS(c).ListClusters, &ecs.ListClustersInput{})
	for _, cluster := range clusters {
		all.services = append(all.services, servicesIn(c, cluster)...)
		all.tasks = append(all.tasks, oneOffTasksIn(c, cluster)...)
	}
	return all
}

func servicesIn(c *native.Call, cluster string) (services []ecstypes.Service) {
	arns, _ := native.List[string](c, sdk.ECS(c).ListServices, &ecs.ListServicesInput{Cluster: &cluster, MaxResults: new(int32(100))})
	for batch := range slices.Chunk(arns, 10) {
		out, err := sdk.ECS(c).DescribeServices(c, &ecs.DescribeServicesInput{Cluster: &cluster, Services: batch})
		if err != nil {
			break
		}
		services = append(services, out.Services...)
	}
	return services
}

func (u use) byService(service ecstypes.Service) bool {
	if aws.ToString(service.Status) != "ACTIVE" || service.DesiredCount == 0 || service.NetworkConfiguration == nil ||
		service.NetworkConfiguration.AwsvpcConfiguration == nil {
		return false
	}
	network := service.NetworkConfiguration.AwsvpcConfiguration
	if u.public {
		return network.AssignPublicIp == ecstypes.AssignPublicIpEnabled &&
			slices.ContainsFunc(u.interfaces, func(nic types.NetworkInterface) bool {
				return slices.Contains(network.Subnets, aws.ToString(nic.SubnetId))
			})
	}
	return slices.Contains(network.SecurityGroups, u.id) || slices.Contains(network.Subnets, u.id)
}

func oneOffTasksIn(c *native.Call, cluster string) (tasks []ecstypes.Task) {
	arns, _ := native.List[string](c, sdk.ECS(c).ListTasks, &ecs.ListTasksInput{Cluster: &cluster, DesiredStatus: ecstypes.DesiredStatusRunning})
	for batch := range slices.Chunk(arns, 100) {
		out, err := sdk.ECS(c).DescribeTasks(c, &ecs.DescribeTasksInput{Cluster: &cluster, Tasks: batch})
		if err != nil {
			break
		}
		tasks = append(tasks, out.Tasks...)
	}
	return slices.DeleteFunc(tasks, func(task ecstypes.Task) bool { return strings.HasPrefix(aws.ToString(task.Group), "service:") })
}

func (u use) byTask(task ecstypes.Task) bool {
	for _, attachment := range task.Attachments {
		for _, detail := range attachment.Details {
			if slices.ContainsFunc(u.interfaces, func(nic types.NetworkInterface) bool {
				return aws.ToString(nic.NetworkInterfaceId) == aws.ToString(detail.Value)
			}) {
				return true
			}
		}
	}
	return false
}

// functionsUsing lists them all, since functions share an interface, which is named after the first.
func functionsUsing(c *native.Call, id string) []string {
	return surveyed(c, listFunctions, func(functions []lambdatypes.FunctionConfiguration) (names []string) {
		for _, function := range functions {
			if network := function.VpcConfig; network != nil && function.LastUpdateStatus != lambdatypes.LastUpdateStatusInProgress &&
				(slices.Contains(network.SubnetIds, id) || slices.Contains(network.SecurityGroupIds, id)) {
				names = append(names, "the Lambda function "+aws.ToString(function.FunctionName))
			}
		}
		return names
	})
}

func listFunctions(c *native.Call) []lambdatypes.FunctionConfiguration {
	functions, _ := native.List[lambdatypes.FunctionConfiguration](c, sdk.Lambda(c).ListFunctions, &lambda.ListFunctionsInput{})
	return functions
}
