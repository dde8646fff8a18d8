package facts

import (
	"fmt"
	"slices"

	"berth/internal/aws/ecs"
	"berth/internal/aws/facts/attr"
	"berth/internal/aws/facts/link"
	"berth/internal/relate"
)

// A revision is deregistered only once its services have left it: ECS deploys none that is inactive, so there would be no way back.

var revisionHold = relate.Hold{Types: link.TaskDefinitions, Reason: "which runs it until then", By: func(before *relate.World, task *relate.Object) objects {
	if !task.CreateFirst {
		return nil
	}
	return slices.DeleteFunc(servicesOn(before, task), func(service *relate.Object) bool { return service.Action == relate.Keep })
}}

// servicesOn lists the services that are set to a task definition's revision, or still have tasks of it.
func servicesOn(before *relate.World, task *relate.Object) objects {
	own := revisionOf(task)
	candidates := before.Users(task, link.ServiceFamily)
	if task.Deposed != "" {
		candidates = before.OfType(link.Services...)
	}
	return slices.DeleteFunc(candidates, func(service *relate.Object) bool {
		history := historyOf(service)
		followsFamily := history.Runs == "" && task.Deposed == ""
		return link.Region(service) != link.Region(task) || !followsFamily && history.Runs != own && history.Serving != own
	})
}

// keepRunningRevisions has each old revision outlast the tasks that run it.
func (d draft) keepRunningRevisions() {
	for _, task := range d.before.WithDeposed(link.TaskDefinitions...) {
		if !going(task) || attr.Of(task).Get("skip_destroy").True() {
			continue
		}
		for _, service := range servicesOn(d.before, task) {
			switch {
			case service.Action == relate.Delete || service.Action == relate.Replace && !service.CreateFirst:
			case !d.leaves(service, task):
				d.Retain(task, fmt.Sprintf("%s stays registered, because %s goes on running it.", revisionOf(task), service.Addr))
			case task.Action == relate.Replace && !d.CreateFirst(task, ""):
				d.Retain(task, fmt.Sprintf("%s stays registered, because %s runs it until its new tasks are healthy.", revisionOf(task), service.Addr))
			}
		}
	}
}

// leaves reports whether this plan deploys a service on another revision than a task definition's old one.
func (d draft) leaves(service, task *relate.Object) bool {
	next := d.after.At(service.Addr)
	if next == nil || !next.Changing() || service.Ignores(revision.Argument) && next.Action == relate.Update {
		return false
	}
	planned := ecs.TaskRef(attr.Of(next).Get(revision.Argument).Text())
	moves := planned.Short() != ecs.TaskRef(attr.Of(service).Get(revision.Argument).Text()).Short()
	follows := ecs.TaskRef(attr.Config(next).Get(revision.Argument).Text()).Bare() && task.Action == relate.Replace
	return follows || planned.Short() != revisionOf(task) && (moves || d.historyOf(service).Unproven)
}
