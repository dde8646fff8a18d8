package facts

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/facts/attr"
	"berth/internal/aws/facts/link"
	"berth/internal/relate"
)

// KeepImages is the option that keeps the images which are deployed.
const KeepImages = "keep-images"

// leaveCountsToScalers keeps an autoscaled service's running count, unless the configured number was edited.
func (d draft) leaveCountsToScalers() {
	for _, old := range d.before.OfType(link.Services...) {
		service := d.after.At(old.Addr)
		if service == nil || len(d.before.Users(old, link.TargetService)) == 0 || len(d.after.Users(service, link.TargetService)) == 0 {
			continue
		}
		running, _ := attr.Of(old).Get("desired_count").Int()
		written := attr.Config(service).Get("desired_count")
		configured, _ := written.Int()
		// Where berth did not make the last apply, the stored count is the best sign of what was configured then.
		last, known := attr.Value{Value: old.Remembered["desired_count"]}.Int()
		if !known {
			last, _ = attr.Value{Value: old.Stored}.Get("desired_count").Int()
		}
		if planned, _ := attr.Of(service).Get("desired_count").Int(); planned == running || written.Unknown() || !written.Null() && configured != last {
			continue
		}
		reason := fmt.Sprintf("It is autoscaled and desired_count was not edited, so it keeps its %d tasks.", running)
		d.Override(service, "desired_count", cty.NumberIntVal(running), reason)
	}
}

// mindReleases notices images that something else has deployed, and keeps them on request.
func (d draft) mindReleases() {
	for _, old := range d.before.OfType(link.Services...) {
		service := d.after.At(old.Addr)
		if service == nil || !service.Changing() {
			continue
		}
		tasks := link.Follow(d.after, objects{service}, link.ServiceFamily)
		if len(tasks) != 1 || d.before.At(tasks[0].Addr) == nil {
			continue
		}
		task, managed, deployed := tasks[0], d.before.At(tasks[0].Addr), attr.Of(old).Get("task_definition").Text()
		family, revision := link.Family(deployed)
		own, _ := attr.Of(managed).Get("revision").Int()
		number, _ := strconv.ParseInt(revision, 10, 64)
		moves := attr.Of(service).Get("task_definition").Text() != deployed || task.Action == relate.Replace
		if family != attr.Of(task).Get("family").Text() || !moves {
			continue
		}
		running, released := managed, number > own
		if released {
			running = &relate.Object{Value: old.Fetch("aws_ecs_task_definition", fmt.Sprint(attr.Of(managed).Get("arn_without_revision").Text(), ":", number))}
		}
		switch changes := imageChanges(running, task); {
		case d.Wants(KeepImages):
			d.keepImages(service, task, running, len(changes) > 0)
		case released && len(changes) > 0:
			if attr.Secret(task, "container_definitions") {
				changes = []string{"its images change"}
			}
			d.Note(service, fmt.Sprintf("Applying would undo a release: something else deployed %s:%d, and %s. -keep-images keeps the deployed images and applies the other edits.",
				family, number, strings.Join(changes, ", ")))
		}
	}
}

func imageChanges(running, next *relate.Object) (changes []string) {
	deployed := link.Containers(running)
	for _, container := range link.Containers(next) {
		if old := deployed.Named(aws.ToString(container.Name)); old != nil && aws.ToString(old.Image) != aws.ToString(container.Image) {
			changes = append(changes, fmt.Sprintf("%s goes from %s to %s", aws.ToString(container.Name), aws.ToString(old.Image), aws.ToString(container.Image)))
		}
	}
	return changes
}

func (d draft) keepImages(service, task, running *relate.Object, differ bool) {
	const title = "The deployed images cannot be kept"
	wanted, deployed := link.Containers(task), link.Containers(running)
	switch {
	case wanted == nil:
		d.Refuse(task, "container_definitions", title, "-keep-images must edit the container definitions, and they are known only after apply. Apply what they read first, with -target.")
	case deployed == nil:
		d.Refuse(service, "task_definition", title, "The revision that this service runs cannot be read. It may have been deregistered.")
	case !differ:
	case task.Action != relate.Replace:
		d.Ignore(service, "task_definition", "It stays on the revision that is deployed.")
	default:
		for i, container := range wanted {
			if old := deployed.Named(aws.ToString(container.Name)); old != nil {
				wanted[i].Image = old.Image
			}
		}
		d.Override(task, "container_definitions", cty.StringVal(wanted.JSON()), "It keeps the images that are deployed.")
	}
}
