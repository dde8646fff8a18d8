package facts

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/facts/attr"
	"berth/internal/aws/facts/link"
	"berth/internal/relate"
)

// ECS takes no capacity provider off a cluster while a service uses it, and lets no service use one that the cluster lacks.

const leavesProvider = "which may use one of its capacity providers until then"

var capacityHold = relate.Hold{Types: link.AssociationCluster.From, Reason: leavesProvider, By: movingServices}

// movingServices gives the services of an association's cluster that use a capacity provider, and change or go.
func movingServices(before *relate.World, association *relate.Object) objects {
	return slices.DeleteFunc(before.Fellows(association, link.AssociationCluster, link.ServiceCluster), func(service *relate.Object) bool {
		return service.Action == relate.Keep || len(attr.Of(service).All("capacity_provider_strategy")) == 0
	})
}

// switchCapacity lets a cluster have both its old and its new capacity providers while its services move.
func (d draft) switchCapacity() {
	for _, old := range d.before.OfType(link.ProviderGroup.From...) {
		if old.Action == relate.Replace && !old.CreateFirst {
			d.replaceCapacityProvider(old)
		}
	}
	for _, old := range d.before.OfType(link.AssociationCluster.From...) {
		if old.Action != relate.Update {
			continue
		}
		wanted := attr.Of(d.after.At(old.Addr)).Get("capacity_providers")
		var both []cty.Value
		for _, name := range slices.Concat(attr.Of(old).All("capacity_providers"), wanted.Each()) {
			both = append(both, name.Value)
		}
		if services := movingServices(d.before, old); len(services) > 0 && len(both) > 0 && !cty.SetVal(both).RawEquals(wanted.Value) {
			d.Linger(old, "capacity_providers", cty.SetVal(both), services, leavesProvider)
		}
	}
}

// renewInstances replaces the groups of a cluster that gives way to another. An instance joins once, when it starts,
// and ECS deletes no cluster that has one.
func (d draft) renewInstances() {
	joined := func(w *relate.World, group *relate.Object) (clusters objects) {
		for _, launcher := range launchersOf(w, group) {
			found, _ := w.Targets(launcher, link.LauncherCluster)
			clusters = append(clusters, found...)
		}
		return clusters
	}
	for _, group := range d.before.OfType(link.Groups...) {
		size, _ := attr.Of(group).Get("desired_capacity").Int()
		old := joined(d.before, group)
		if size > 0 && !going(group) && len(old) > 0 && !slices.ContainsFunc(old, staying) && len(joined(d.after, d.after.At(group.Addr))) > 0 {
			d.Recreate(group, fmt.Sprintf("Its instances belong to %s, which cannot be deleted while it has any.", old[0].Addr))
		}
	}
}

func (d draft) replaceCapacityProvider(old *relate.Object) {
	differs := func(path ...string) bool {
		return attr.Config(old).Get(path...).Text() != attr.Of(old).Get(path...).Text()
	}
	// A group can serve only one capacity provider.
	group := []string{"auto_scaling_group_provider", "auto_scaling_group_arn"}
	if differs("name") && (differs(group...) || attr.Of(old).Get(group...).Null()) && d.CreateFirst(old, madeFirst) {
		return
	}
	for _, association := range d.before.Users(old, link.AssociationProvider) {
		d.Recreate(association, goesFirst(old))
	}
	for _, service := range d.before.Users(old, link.ServiceProvider) {
		if !going(service) && runsTasks(service) {
			d.Refuse(old, "name", "A capacity provider that is in use cannot be deleted first", fmt.Sprintf(
				"%s runs on it. To move without downtime, give it a new name and a new Auto Scaling group that is created first. Or add -replace='%[1]s'.", service.Addr))
		}
	}
}
