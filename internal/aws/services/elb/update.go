package elb

import (
	"cmp"
	"maps"
	"slices"
	"time"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

func update(c *native.Call, old, b *loadBalancer) (err error) {
	if c.Changed("listener") {
		err = setListeners(c, b, old.Listeners)
	}
	if err == nil && c.Changed("cross_zone_load_balancing", "idle_timeout", "connection_draining",
		"connection_draining_timeout", "desync_mitigation_mode", "access_logs") {
		err = setAttributes(c, b)
	}
	if err == nil && c.Changed("health_check") {
		err = setHealthCheck(c, b)
	}
	if err == nil && c.Changed("security_groups") {
		err = retry.Send(c, Client(c).ApplySecurityGroupsToLoadBalancer,
			&elb.ApplySecurityGroupsToLoadBalancerInput{LoadBalancerName: &b.ID, SecurityGroups: append([]string{}, b.SecurityGroups...)}, b.retries(c)...)
	}
	if err == nil && c.Configured("availability_zones") {
		err = setZones(c, b, old.AvailabilityZones)
	}
	if err == nil && c.Configured("subnets") {
		err = setSubnets(c, b, old.Subnets)
	}
	if err != nil {
		return err
	}
	return setInstances(c, b, old.Instances)
}

func without(these, others []string) []string {
	return slices.DeleteFunc(slices.Clone(these), func(one string) bool { return slices.Contains(others, one) })
}

// setListeners gives a listener a new certificate without taking its port down.
func setListeners(c *native.Call, b *loadBalancer, old []listener) (err error) {
	stale := map[int32]listener{}
	for _, l := range old {
		stale[l.Port] = l.canonical()
	}
	var added []listener
	for _, l := range b.Listeners {
		before := stale[l.Port]
		renewed := before.SSLCertificateID != l.SSLCertificateID
		before.SSLCertificateID = l.SSLCertificateID
		if before != l.canonical() {
			added = append(added, l)
			continue
		}
		delete(stale, l.Port)
		if renewed && err == nil {
			err = retry.Send(c, Client(c).SetLoadBalancerListenerSSLCertificate,
				&elb.SetLoadBalancerListenerSSLCertificateInput{LoadBalancerName: &b.ID,
					LoadBalancerPort: l.Port, SSLCertificateId: &l.SSLCertificateID}, b.retries(c)...)
			// The official provider makes the listener anew, so a policy written for it may allow nothing else.
			if retry.Denied(err) {
				stale[l.Port], added, err = before, append(added, l), nil
			}
		}
	}
	if err == nil && len(stale) > 0 {
		_, err = Client(c).DeleteLoadBalancerListeners(c,
			&elb.DeleteLoadBalancerListenersInput{LoadBalancerName: &b.ID, LoadBalancerPorts: slices.Sorted(maps.Keys(stale))})
	}
	if err == nil && len(added) > 0 {
		rules := b.retries(c)
		if len(stale) > 0 {
			rules = append(rules, retry.Rule{Code: "DuplicateListener", Because: "the old listener is still on its port", For: time.Minute})
		}
		err = retry.Send(c, Client(c).CreateLoadBalancerListeners,
			&elb.CreateLoadBalancerListenersInput{LoadBalancerName: &b.ID, Listeners: model.ToAPIList[types.Listener](added)}, rules...)
	}
	return err
}

func setAttributes(c *native.Call, b *loadBalancer) error {
	attributes := &types.LoadBalancerAttributes{
		CrossZoneLoadBalancing: &types.CrossZoneLoadBalancing{Enabled: b.CrossZone},
		ConnectionSettings:     &types.ConnectionSettings{IdleTimeout: &b.IdleTimeout},
		ConnectionDraining:     &types.ConnectionDraining{Enabled: b.Draining, Timeout: &b.DrainingTimeout},
		AdditionalAttributes:   []types.AdditionalAttribute{{Key: new(desyncKey), Value: &b.DesyncMitigation}},
		AccessLog:              cmp.Or(model.ToAPI[types.AccessLog](b.AccessLogs), &types.AccessLog{}),
	}
	_, err := Client(c).ModifyLoadBalancerAttributes(c, &elb.ModifyLoadBalancerAttributesInput{LoadBalancerName: &b.ID, LoadBalancerAttributes: attributes})
	return err
}

func setHealthCheck(c *native.Call, b *loadBalancer) error {
	_, err := Client(c).ConfigureHealthCheck(c,
		&elb.ConfigureHealthCheckInput{LoadBalancerName: &b.ID, HealthCheck: model.ToAPI[types.HealthCheck](b.HealthCheck)})
	return err
}

func setZones(c *native.Call, b *loadBalancer, old []string) (err error) {
	if added := without(b.AvailabilityZones, old); len(added) > 0 {
		_, err = Client(c).EnableAvailabilityZonesForLoadBalancer(c,
			&elb.EnableAvailabilityZonesForLoadBalancerInput{LoadBalancerName: &b.ID, AvailabilityZones: added})
	}
	if removed := without(old, b.AvailabilityZones); err == nil && len(removed) > 0 {
		_, err = Client(c).DisableAvailabilityZonesForLoadBalancer(c,
			&elb.DisableAvailabilityZonesForLoadBalancerInput{LoadBalancerName: &b.ID, AvailabilityZones: removed})
	}
	return err
}

// setSubnets removes first, since a zone takes one subnet at a time.
func setSubnets(c *native.Call, b *loadBalancer, old []string) (err error) {
	rules := b.retries(c)
	if removed := without(old, b.Subnets); len(removed) > 0 {
		_, err = Client(c).DetachLoadBalancerFromSubnets(c, &elb.DetachLoadBalancerFromSubnetsInput{LoadBalancerName: &b.ID, Subnets: removed})
		rules = append(rules, retry.Rule{
			Code: "InvalidConfigurationRequest", Contains: "multiple subnets in the same AZ",
			Because: "the load balancer is leaving its old subnet", For: time.Minute,
		})
	}
	if added := without(b.Subnets, old); err == nil && len(added) > 0 {
		err = retry.Send(c, Client(c).AttachLoadBalancerToSubnets, &elb.AttachLoadBalancerToSubnetsInput{LoadBalancerName: &b.ID, Subnets: added}, rules...)
	}
	return err
}

func setInstances(c *native.Call, b *loadBalancer, old []string) (err error) {
	list := func(ids []string) (instances []types.Instance) {
		for _, id := range ids {
			instances = append(instances, types.Instance{InstanceId: &id})
		}
		return instances
	}
	if added := without(b.Instances, old); len(added) > 0 {
		_, err = Client(c).RegisterInstancesWithLoadBalancer(c, &elb.RegisterInstancesWithLoadBalancerInput{LoadBalancerName: &b.ID, Instances: list(added)})
	}
	if removed := without(old, b.Instances); err == nil && len(removed) > 0 {
		_, err = Client(c).DeregisterInstancesFromLoadBalancer(c,
			&elb.DeregisterInstancesFromLoadBalancerInput{LoadBalancerName: &b.ID, Instances: list(removed)})
	}
	return err
}
