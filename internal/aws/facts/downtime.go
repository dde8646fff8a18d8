package facts

import (
	"slices"

	"berth/internal/aws/attr"
	"berth/internal/aws/link"
	"berth/internal/provider/relate"
)

func runsTasks(service *relate.Object) bool {
	count, _ := attr.Of(service).Get("desired_count").Int()
	return count > 0 || attr.Of(service).Get("scheduling_strategy").Text() == "DAEMON"
}

// announceDowntime points out what serves traffic and is deleted before its replacement exists.
func (d draft) announceDowntime() {
	for _, o := range d.before.OfType(slices.Concat(link.Services, link.LoadBalancerSubnet.From, link.Listeners)...) {
		switch {
		case o.Action != relate.Replace || o.CreateFirst:
		case slices.Contains(link.LoadBalancerSubnet.From, o.Type):
			d.Downtime(o, "It is deleted before its replacement exists, which has another DNS name.")
		case slices.Contains(link.Services, o.Type) && runsTasks(o):
			d.Downtime(o, "Its tasks are stopped before those of its replacement start.")
		case slices.Contains(link.Listeners, o.Type) && !slices.ContainsFunc(link.Follow(d.before, objects{o}, link.ListenerLoadBalancer), going):
			d.Downtime(o, "Connections are refused until it is made again.")
		}
	}
}
