package autoscaling

import (
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/ec2"
)

// member is an instance of a group. Next is when it leaves its present state, or zero while in service.
type member struct {
	Instance types.Instance
	Next     time.Time
}

func (m *member) leaving() bool { return m.Instance.LifecycleState == types.LifecycleStateTerminating }

func (m *member) weight() int32 {
	weight, _ := strconv.ParseInt(aws.ToString(m.Instance.WeightedCapacity), 10, 32) // Most have none.
	return max(int32(weight), 1)
}

// wakeUp is when some group next has work. It is a store of its own so that a tick need not touch the groups.
type wakeUp struct{ At time.Time }

var wakeUps = cloud.Regional("autoscaling-alarm", func(*cloud.Call) *wakeUp { return &wakeUp{} })

func wakeAt(c *cloud.Call, moment time.Time) {
	if a := wakeUps.In(c); !moment.IsZero() && (a.At.IsZero() || moment.Before(a.At)) {
		a.At = moment
	}
}

func tick(c *cloud.Call) (changed bool) {
	if !wakeUps.Exists(c) || wakeUps.In(c).At.IsZero() || !c.Reached(wakeUps.In(c).At) {
		return false
	}
	wakeUps.In(c).At = time.Time{}
	for _, g := range cloud.Sorted(store.In(c).Groups) {
		g.step(c)
	}
	return true
}

// launchPause is how long a group waits after a launch has failed.
const launchPause = 10 * cloud.Provisioning

// step does what has come due, and moves the group towards its desired capacity.
func (g *group) step(c *cloud.Call) {
	g.Members = slices.DeleteFunc(g.Members, func(m *member) bool { return m.leaving() && c.Reached(m.Next) })
	for _, m := range g.Members {
		if m.Instance.LifecycleState == types.LifecycleStatePending && c.Reached(m.Next) {
			m.Instance.LifecycleState, m.Next = types.LifecycleStateInService, time.Time{}
			if !g.suspended("AddToLoadBalancer") {
				register(c, m, g.LoadBalancerNames, g.TargetGroupARNs)
			}
		}
	}
	if g.Status != nil && len(g.Members) == 0 && c.Reached(g.Pause) {
		delete(store.In(c).Groups, *g.AutoScalingGroupName)
		return
	}
	for g.capacity() < *g.DesiredCapacity && !g.suspended("Launch") && c.Reached(g.Pause) {
		g.launch(c)
	}
	for _, m := range g.Members {
		if !*m.Instance.ProtectedFromScaleIn && !g.suspended("Terminate") && g.capacity()-m.weight() >= *g.DesiredCapacity {
			g.terminate(c, m)
		}
	}
	steady := g.capacity() >= *g.DesiredCapacity
	for _, m := range g.Members {
		steady = steady && m.Next.IsZero()
		wakeAt(c, m.Next)
	}
	if !c.Reached(g.Pause) {
		wakeAt(c, g.Pause)
	}
	if refresh := g.refreshing(); refresh != nil && steady {
		refresh.Status, refresh.PercentageComplete, refresh.EndTime = types.InstanceRefreshStatusSuccessful, aws.Int32(100), new(c.Now)
	}
}

func (g *group) capacity() (total int32) {
	for _, m := range g.Members {
		if !m.leaving() {
			total += m.weight()
		}
	}
	return total
}

func (g *group) launch(c *cloud.Call) {
	if err := g.tryLaunch(c); err != nil {
		message := reasonOf(err) + ". Launching EC2 instance failed."
		g.record(c, "Launching a new EC2 instance.  Status Reason: "+message, &message)
		g.Pause = c.After(launchPause)
	}
}

func (g *group) tryLaunch(c *cloud.Call) error {
	subnets := subnetsOf(&g.AutoScalingGroup)
	if len(subnets) == 0 {
		for _, zone := range g.AvailabilityZones {
			if subnet := ec2.DefaultSubnet(c, zone); subnet != nil {
				subnets = append(subnets, *subnet.SubnetId)
			}
		}
	}
	if len(subnets) == 0 {
		return c.Invalid("No default subnet for the group's availability zones")
	}
	machine, listed, err := machineOf(c, &g.AutoScalingGroup, subnets[len(g.Members)%len(subnets)])
	if err != nil {
		return err
	}
	machine.Tags["aws:autoscaling:groupName"] = *g.AutoScalingGroupName
	for _, tag := range g.Tags {
		if *tag.PropagateAtLaunch {
			machine.Tags[*tag.Key] = *tag.Value
		}
	}
	id, err := ec2.Launch(c, machine)
	if err != nil {
		return err
	}
	listed.InstanceId, listed.AvailabilityZone, listed.HealthStatus = &id, ec2.Subnet(c, machine.SubnetID).AvailabilityZone, new("Healthy")
	listed.LifecycleState, listed.ProtectedFromScaleIn = types.LifecycleStatePending, g.NewInstancesProtectedFromScaleIn
	g.Members = append(g.Members, &member{Instance: listed, Next: c.After(cloud.Provisioning)})
	g.record(c, "Launching a new EC2 instance: "+id, nil)
	return nil
}

func (g *group) terminate(c *cloud.Call, m *member) {
	if m.leaving() {
		return
	}
	deregister(c, m, g.LoadBalancerNames, g.TargetGroupARNs)
	ec2.Terminate(c, *m.Instance.InstanceId)
	m.Instance.LifecycleState, m.Next = types.LifecycleStateTerminating, c.After(cloud.Draining)
	g.record(c, "Terminating EC2 instance: "+*m.Instance.InstanceId, nil)
}

const keptActivities = 100

func (g *group) record(c *cloud.Call, description string, failure *string) {
	activity := types.Activity{
		ActivityId: new(c.UUID()), AutoScalingGroupName: g.AutoScalingGroupName, AutoScalingGroupARN: g.AutoScalingGroupARN, Description: &description,
		Cause: new("The desired and the actual capacity differed."), StartTime: new(c.Now), EndTime: new(c.Now), Progress: aws.Int32(100),
		StatusCode: types.ScalingActivityStatusCodeSuccessful, StatusMessage: failure,
	}
	if failure != nil {
		activity.StatusCode = types.ScalingActivityStatusCodeFailed
	}
	g.Activities = slices.Insert(g.Activities[:min(len(g.Activities), keptActivities-1)], 0, activity)
}
