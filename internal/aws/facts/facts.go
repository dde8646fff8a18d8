// Package facts is what berth knows about how AWS's objects bear on each other: what makes each unique,
// what must wait for what, what goes with what, and what AWS would refuse. It is all keyed by type and
// attribute name, so it holds whether a type is served natively or by the official plugin.
package facts

import (
	"sync"

	"berth/internal/aws/checks"
	"berth/internal/provider/relate"
)

// All gives the facts.
var All = sync.OnceValue(func() *relate.Facts {
	return &relate.Facts{
		Types: types(), Orders: orders(), Holds: []relate.Hold{gatewayHold, capacityHold},
		Rules: checks.All(), Keep: keepLiveValues, Advise: advise, Derived: []string{"tags_all"},
	}
})

func advise(before, after *relate.World, advisor relate.Advisor) {
	d := draft{before, after, advisor}
	d.recreateWhatGoesAlong()
	d.deferLookups()
	d.followFamilies()
	d.replaceWhatIsInUse()
	d.refuseProtected()
	d.handOverGrants()
	d.releasePrefixLists()
	d.replaceSubnets()
	d.keepForBalancers()
	d.replaceGateways()
	d.switchCapacity()
	d.renewInstances()
	d.announceDowntime()
	d.explainReleases()
	d.keepWhatTasksNeed()
	d.keepRunningRevisions()
}

// draft is a plan that may yet be revised.
type draft struct {
	before, after *relate.World
	relate.Advisor
}
