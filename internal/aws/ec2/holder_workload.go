package ec2

import (
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"berth/internal/aws/native"
	"berth/internal/aws/sdk"
)

// The caller may not be allowed to list any of this, so each function gives those that it could see.

// ecsUsers names the services that go on starting tasks with the object, and the one-off tasks that nobody has stopped.
func ecsUsers(c *native.Call, u use) (names []string) {
	pages := native.Pages(sdk.ECS(c).ListClusters, &ecs.ListClustersInput{})
	clusters, _ := native.Collect(c, pages, func(page *ecs.ListClustersOutput) []string { return page.ClusterArns })
	for _, cluster := range clusters {
		names = slices.Concat(names, servicesUsing(c, cluster, u), tasksUsing(c, cluster, u))
	}
	return names
}

func servicesUsing(c *native.Call, cluster string, u use) (names []string) {
	pages := native.Pages(sdk.ECS(c).ListServices, &ecs.ListServicesInput{Cluster: &cluster, MaxResults: new(int32(100))})
	services, _ := native.Collect(c, pages, func(page *ecs.ListServicesOutput) []string { return page.ServiceArns })
	for batch := range slices.Chunk(services, 10) {
		out, err := sdk.ECS(c).DescribeServices(c, &ecs.DescribeServicesInput{Cluster: &cluster, Services: batch})
		if err != nil {
			break
		}
		for _, service := range out.Services {
			if u.byService(service) {
				names = append(names, "the tasks of the ECS service "+aws.ToString(service.ServiceName))
			}
		}
	}
	return names
}

func (u use) byService(service ecstypes.Service) bool {
	if aws.ToString(service.Status) != "ACTIVE" || service.DesiredCount == 0 || service.NetworkConfiguration == nil || service.NetworkConfiguration.AwsvpcConfiguration == nil {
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

func tasksUsing(c *native.Call, cluster string, u use) (names []string) {
	pages := native.Pages(sdk.ECS(c).ListTasks, &ecs.ListTasksInput{Cluster: &cluster, DesiredStatus: ecstypes.DesiredStatusRunning})
	tasks, _ := native.Collect(c, pages, func(page *ecs.ListTasksOutput) []string { return page.TaskArns })
	for batch := range slices.Chunk(tasks, 100) {
		out, err := sdk.ECS(c).DescribeTasks(c, &ecs.DescribeTasksInput{Cluster: &cluster, Tasks: batch})
		if err != nil {
			break
		}
		for _, task := range out.Tasks {
			if !strings.HasPrefix(aws.ToString(task.Group), "service:") && u.byTask(task) {
				names = append(names, "the task "+path.Base(aws.ToString(task.TaskArn))+" of the cluster "+path.Base(cluster))
			}
		}
	}
	return names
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
func functionsUsing(c *native.Call, id string) (names []string) {
	pages := native.Pages(sdk.Lambda(c).ListFunctions, &lambda.ListFunctionsInput{})
	functions, _ := native.Collect(c, pages, func(page *lambda.ListFunctionsOutput) []lambdatypes.FunctionConfiguration { return page.Functions })
	for _, function := range functions {
		if network := function.VpcConfig; network != nil && function.LastUpdateStatus != lambdatypes.LastUpdateStatusInProgress &&
			(slices.Contains(network.SubnetIds, id) || slices.Contains(network.SecurityGroupIds, id)) {
			names = append(names, "the Lambda function "+aws.ToString(function.FunctionName))
		}
	}
	return names
}
