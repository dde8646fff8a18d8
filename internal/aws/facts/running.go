package facts

import (
	"fmt"
	"slices"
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

func runsTasks(service *relate.Object) bool {
	count, _ := attr.Of(service).Get("desired_count").Int()
	return count > 0 || attr.Of(service).Get("scheduling_strategy").Text() == "DAEMON"
}

// announceDowntime points out what serves traffic and is deleted before its replacement exists.
func (d draft) announceDowntime() {
	for _, o := range d.before.OfType(slices.Concat(link.Services, link.BalancerSubnet.From, link.Listeners)...) {
		switch {
		case o.Action != relate.Replace || o.CreateFirst:
		case slices.Contains(link.BalancerSubnet.From, o.Type):
			d.Downtime(o, "It is deleted before its replacement exists, which has another DNS name.")
		case slices.Contains(link.Services, o.Type) && runsTasks(o):
			d.Downtime(o, "Its tasks are stopped before those of its replacement start.")
		case slices.Contains(link.Listeners, o.Type) && !slices.ContainsFunc(link.Follow(d.before, objects{o}, link.ListenerBalancer), going):
			d.Downtime(o, "Connections are refused until it is made again.")
		}
	}
}

// leaveCountsToScalers keeps an autoscaled service's running count, unless the configured number was edited.
func (d draft) leaveCountsToScalers() {
	for _, old := range d.before.OfType(link.Services...) {
		service := d.after.At(old.Addr)
		if service == nil || len(d.before.Users(old, link.TargetService)) == 0 || !d.staysScaled(old, service) {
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

// staysScaled takes a target that remains to be the service's, while the service's cluster is not known.
func (d draft) staysScaled(old, service *relate.Object) bool {
	remains := func(target *relate.Object) bool { return target.Action != relate.Delete }
	return len(d.after.Users(service, link.TargetService)) > 0 || link.ServiceID(service) == "" && slices.ContainsFunc(d.before.Users(old, link.TargetService), remains)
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
		moves := attr.Of(service).Get("task_definition").Text() != deployed || task.Action == relate.Replace
		if family != attr.Of(task).Get("family").Text() || !moves {
			continue
		}
		own, _ := attr.Of(managed).Get("revision").Int()
		number, _ := strconv.ParseInt(revision, 10, 64)
		_, recorded := link.Family(attr.Value{Value: old.Stored}.Get("task_definition").Text())
		running, released := managed, number > own || recorded != "" && recorded != revision
		if number != own && number != 0 && (released || d.Wants(KeepImages)) {
			arn := fmt.Sprint(attr.Of(managed).Get("arn_without_revision").Text(), ":", number)
			running = &relate.Object{Value: old.Query("aws_ecs_task_definition", "task_definition", arn)}
		}
		changes := imageChanges(running, task)
		if d.Wants(KeepImages) {
			d.keepImages(service, task, running, len(changes) > 0)
			continue
		}
		how := fmt.Sprintf("something else deployed %s:%d", family, number)
		if !released {
			how = "the last apply kept the deployed images"
		}
		if len(changes) > 0 && (released || keptImages(managed, task)) {
			if attr.Secret(task, "container_definitions") {
				changes = []string{"its images change"}
			}
			d.Note(service, fmt.Sprintf("Applying would undo a release: %s, and %s. -keep-images keeps the deployed images and applies the other edits.", how, strings.Join(changes, ", ")))
		}
	}
}

// keptImages reports whether a revision was registered with -keep-images, and the configured images have not been edited since.
func keptImages(managed, next *relate.Object) bool {
	_, overridden := managed.Remembered["container_definitions"]
	return overridden && len(imageChanges(&relate.Object{Value: cty.ObjectVal(managed.Remembered)}, next)) == 0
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
		d.Refuse(service, "task_definition", title, "The revision that this service runs cannot be read. It may have been deleted.")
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
