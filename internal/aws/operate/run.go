package operate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"berth/internal/aws/retry"
	"berth/internal/aws/same"
	"berth/internal/aws/services/ecs"
	"berth/internal/provider"
)

// taskLag is how long ECS may take to show a task that it has just started.
const taskLag = 5 * time.Minute

// Run runs a command once, in a task with the service's settings, and gives its exit code.
// An empty container means the main one. If the run is stopped, so is the task.
func (s *Service) Run(container string, command []string, emit func(message string)) (int, error) {
	definition, err := s.definition(s.Revision())
	if err != nil {
		return 0, err
	}
	if container, err = s.mainContainer(definition, container); err != nil {
		return 0, err
	}
	in := s.taskInput()
	in.Overrides = &types.TaskOverride{ContainerOverrides: []types.ContainerOverride{{Name: &container, Command: command}}}
	task, err := s.start(definition, in)
	if err != nil {
		return 0, err
	}
	job := &job{Service: s, definition: definition, task: task, container: container, emit: emit, began: time.Now()}
	switch err := retry.Until(s.call, job.poll); {
	case errors.Is(err, provider.ErrStopped):
		if err := job.stop("Interrupted in berth run"); err != nil {
			return 0, fmt.Errorf("interrupted, and task %s could not be stopped: %w", job.id(), err)
		}
		return 0, fmt.Errorf("interrupted, so task %s is being stopped", job.id())
	case err != nil:
		return 0, fmt.Errorf("task %s may still be running: %w", job.id(), err)
	}
	if aws.ToString(job.task.DesiredStatus) != stopped { // A container that is not essential leaves the others running.
		if err := job.stop("The command of berth run has ended"); err != nil {
			return 0, fmt.Errorf("the command has ended, but task %s could not be stopped: %w", job.id(), err)
		}
	}
	code := job.own().ExitCode
	if code == nil {
		return 0, fmt.Errorf("the command did not run.\n\n%s", ecs.StopOf(job.task))
	}
	if job.task.StopCode != "" && (job.task.StopCode != types.TaskStopCodeEssentialContainerExited || job.own().Reason != nil) {
		provider.Report(s.call, ecs.StopOf(job.task).String())
	}
	return int(*code), nil
}

// mainContainer is the one that is named, or that the load balancer reaches, or the only essential one.
func (s *Service) mainContainer(d *types.TaskDefinition, named string) (string, error) {
	if named != "" && !slices.Contains(containerNames(d), named) {
		return "", noSuchContainer(d, named)
	} else if named != "" {
		return named, nil
	}
	var essential, balanced []string
	for _, c := range d.ContainerDefinitions {
		if c.Essential == nil || *c.Essential {
			essential = append(essential, aws.ToString(c.Name))
		}
		if slices.ContainsFunc(s.live.LoadBalancers, func(b types.LoadBalancer) bool { return aws.ToString(b.ContainerName) == aws.ToString(c.Name) }) {
			balanced = append(balanced, aws.ToString(c.Name))
		}
	}
	for _, names := range [][]string{balanced, essential} {
		if len(names) == 1 {
			return names[0], nil
		}
	}
	return "", fmt.Errorf("%s has several containers. Choose one with -container: %s", refOf(d).Short(), strings.Join(containerNames(d), ", "))
}

func (s *Service) taskInput() *sdk.RunTaskInput {
	live := s.live
	in := &sdk.RunTaskInput{
		Cluster: live.ClusterArn, StartedBy: new("berth-run"), LaunchType: live.LaunchType, CapacityProviderStrategy: live.CapacityProviderStrategy,
		PlatformVersion: live.PlatformVersion, NetworkConfiguration: live.NetworkConfiguration, PlacementConstraints: live.PlacementConstraints,
		PlacementStrategy: live.PlacementStrategy, EnableECSManagedTags: live.EnableECSManagedTags, EnableExecuteCommand: live.EnableExecuteCommand,
	}
	if set := ecs.PrimarySet(&s.live); set != nil {
		in.LaunchType, in.CapacityProviderStrategy, in.PlatformVersion, in.NetworkConfiguration = set.LaunchType,
			set.CapacityProviderStrategy, set.PlatformVersion, set.NetworkConfiguration
	}
	if len(in.CapacityProviderStrategy) > 0 {
		in.LaunchType = ""
	} else {
		in.CapacityProviderStrategy = nil
	}
	switch live.PropagateTags {
	case types.PropagateTagsService: // RunTask refuses this value.
		in.Tags = ownTags(live.Tags)
	case types.PropagateTagsTaskDefinition:
		in.PropagateTags = live.PropagateTags
	}
	if primary := ecs.Primary(&live); primary != nil {
		for _, volume := range primary.VolumeConfigurations {
			if v := volume.ManagedEBSVolume; v != nil {
				in.VolumeConfigurations = append(in.VolumeConfigurations,
					types.TaskVolumeConfiguration{Name: volume.Name, ManagedEBSVolume: &types.TaskManagedEBSVolumeConfiguration{
						RoleArn: v.RoleArn, Encrypted: v.Encrypted, FilesystemType: v.FilesystemType, Iops: v.Iops,
						KmsKeyId: v.KmsKeyId, SizeInGiB: v.SizeInGiB, SnapshotId: v.SnapshotId,
						TagSpecifications: v.TagSpecifications, Throughput: v.Throughput,
						VolumeInitializationRate: v.VolumeInitializationRate, VolumeType: v.VolumeType,
					}})
			}
		}
	}
	return in
}

func (s *Service) start(definition *types.TaskDefinition, in *sdk.RunTaskInput) (types.Task, error) {
	client := ecs.Client(s.call)
	in.TaskDefinition = definition.TaskDefinitionArn
	if deregistered(definition) {
		ref, err := s.registerCopy(definition)
		if err != nil {
			return types.Task{}, err
		}
		in.TaskDefinition = new(string(ref))
		provider.Report(s.call, fmt.Sprintf("%s was deregistered, so the task runs on a copy, %s", refOf(definition).Short(), ref.Short()))
		// Left active, the copy would be what the family's bare name means.
		defer func() {
			if _, err := client.DeregisterTaskDefinition(s.call, &sdk.DeregisterTaskDefinitionInput{TaskDefinition: in.TaskDefinition}); err != nil {
				provider.Report(s.call, fmt.Sprintf("the copy %s is left registered: %s", ref.Short(), retry.Describe(err)))
			}
		}()
	}
	out, err := client.RunTask(s.call, in)
	if err != nil {
		return types.Task{}, err
	}
	if len(out.Tasks) == 0 {
		return types.Task{}, fmt.Errorf("ECS started no task: %s", reasons(out.Failures))
	}
	return out.Tasks[0], nil
}

func reasons(failures []types.Failure) string {
	var list []string
	for _, failure := range failures {
		list = append(list, strings.TrimSpace(aws.ToString(failure.Reason)+" "+aws.ToString(failure.Detail)))
	}
	return strings.Join(list, "; ")
}

const stopped = "STOPPED"

// job follows a one-off task.
type job struct {
	*Service
	definition *types.TaskDefinition
	task       types.Task
	container  string
	emit       func(string)
	began      time.Time
	position   *string // In the log stream.
	noLogs     bool
}

func (j *job) id() string { return same.Name(aws.ToString(j.task.TaskArn)).Short() }

func (j *job) own() types.Container {
	if at := slices.IndexFunc(j.task.Containers, func(c types.Container) bool { return aws.ToString(c.Name) == j.container }); at >= 0 {
		return j.task.Containers[at]
	}
	return types.Container{}
}

func (j *job) stop(reason string) error {
	_, err := ecs.Client(j.call).StopTask(j.call, &sdk.StopTaskInput{Cluster: j.live.ClusterArn, Task: j.task.TaskArn, Reason: &reason})
	return err
}

func (j *job) poll() (pending string, err error) {
	out, err := ecs.Client(j.call).DescribeTasks(j.call, &sdk.DescribeTasksInput{Cluster: j.live.ClusterArn, Tasks: []string{aws.ToString(j.task.TaskArn)}})
	switch {
	case err != nil:
		return "", err
	case len(out.Tasks) == 0 && time.Since(j.began) < taskLag:
		return "ECS does not show task " + j.id() + " yet", nil
	case len(out.Tasks) == 0:
		return "", fmt.Errorf("ECS does not show it: %s", reasons(out.Failures))
	}
	j.task = out.Tasks[0]
	// Logs come after the status, so that the last read of them follows the command's end.
	if !j.noLogs && (j.task.StartedAt != nil || j.own().ExitCode != nil) {
		if err := j.readLogs(); err != nil {
			j.noLogs = true
			provider.Report(j.call, "its logs cannot be shown: "+retry.Describe(err))
		}
	}
	if aws.ToString(j.task.LastStatus) == stopped || aws.ToString(j.own().LastStatus) == stopped &&
		aws.ToString(j.task.DesiredStatus) != stopped && !j.essential() {
		return "", nil
	}
	return "task " + j.id() + " is " + strings.ToLower(aws.ToString(j.task.LastStatus)), nil
}

func (j *job) essential() bool {
	return slices.ContainsFunc(j.definition.ContainerDefinitions, func(c types.ContainerDefinition) bool {
		return aws.ToString(c.Name) == j.container && (c.Essential == nil || *c.Essential)
	})
}

// readLogs reads to the stream's end, which is where it gives back the token that it was given.
func (j *job) readLogs() error {
	stream, err := ecs.LogStreamOf(j.definition, j.task, j.container)
	if err != nil || stream.Stream == "" {
		return err
	}
	for !provider.RunOf(j.call).Stopped() {
		out, err := j.logsIn(stream.Region).GetLogEvents(j.call, &cloudwatchlogs.GetLogEventsInput{
			LogGroupName: &stream.Group, LogStreamName: &stream.Stream, StartFromHead: new(true), NextToken: j.position,
		})
		if err != nil {
			return retry.Ignore(err, logsNotFound)
		}
		for _, event := range out.Events {
			j.emit(aws.ToString(event.Message))
		}
		if out.NextForwardToken == nil || aws.ToString(j.position) == *out.NextForwardToken {
			break
		}
		j.position = out.NextForwardToken
	}
	return nil
}
