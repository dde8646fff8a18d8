package ecs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"berth/internal/aws/kind"
	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
	"berth/internal/aws/same"
	"berth/internal/aws/spell"
	"berth/internal/provider/relate"
)

type clusterProviders struct {
	native.Regional
	ClusterName       same.Name      `tf:"cluster_name,required,replace" api:"ClusterName,Cluster"`
	CapacityProviders []same.Name    `tf:"capacity_providers,set"`
	Strategy          []strategyItem `tf:"default_capacity_provider_strategy,set" api:"DefaultCapacityProviderStrategy"`
}

type strategyItem struct {
	CapacityProvider same.Name `tf:"capacity_provider,required"`
	Base             int32     `tf:"base" default:"0" range:"0..100000"`
	Weight           int32     `tf:"weight" default:"0" range:"0..1000"`
}

var ClusterProvidersResource = native.Resource[clusterProviders]{
	Name:     "aws_ecs_cluster_capacity_providers",
	Recovery: native.ByName,
	Identity: native.UniqueInRegion("cluster providers").Spelled("cluster_name", spell.Short),
	Refs: kind.Refs{
		{To: kind.Cluster, Path: "cluster_name", CreatedAfter: true, DeletedWith: true},
		{To: kind.CapacityProvider, Path: "capacity_providers", CreatedAfter: true},
	},
	Traits: native.Traits{Shareable: true, Overwrites: true, Movable: []relate.Movable{{Argument: "capacity_providers", Split: splitNames, Join: joinNames}}},

	// A cluster always has a list; it belongs to someone once it is not empty.
	Find: func(c *native.Call, m *clusterProviders) (string, error) {
		if m.ClusterName == "" {
			return "", nil
		}
		found, err := FindCluster(c, string(m.ClusterName))
		if err != nil || len(found.CapacityProviders) == 0 {
			return "", err
		}
		return m.ClusterName.Short(), nil
	},

	Plan: func(d *native.Diff, _, m *clusterProviders) { d.SetID(m.ClusterName.Short()) },

	Create: func(c *native.Call, m *clusterProviders) error {
		m.ID = m.ClusterName.Short()
		c.Filled()
		answered, err := m.put(c)
		if err != nil {
			return err
		}
		c.Created()
		return awaitCluster(c, answered)
	},

	Read: func(c *native.Call, m *clusterProviders) error {
		found, err := FindCluster(c, m.ID)
		model.FromAPI(m, &found)
		return err
	},

	Update: func(c *native.Call, _, m *clusterProviders) error { return m.putAndWait(c) },

	Delete: func(c *native.Call, m *clusterProviders) error {
		if _, err := FindCluster(c, m.ID); err != nil {
			return err
		}
		return (&clusterProviders{ClusterName: m.ClusterName}).putAndWait(c)
	},
}

func (m *clusterProviders) put(c *native.Call) (*types.Cluster, error) {
	in := model.ToAPI[ecs.PutClusterCapacityProvidersInput](m)
	in.CapacityProviders = append([]string{}, in.CapacityProviders...)
	in.DefaultCapacityProviderStrategy = model.ToAPIList[types.CapacityProviderStrategyItem](m.Strategy)
	var out *ecs.PutClusterCapacityProvidersOutput
	looked := false // After one look, only tasks that are draining are left to wait for.
	err := retry.Do(c, func() (err error) {
		if out, err = Client(c).PutClusterCapacityProviders(c, in); retry.Is(err, providerInUse) && !looked {
			looked = true
			if names := activeServices(c, string(m.ClusterName), m.strands); len(names) > 0 {
				return fmt.Errorf("a capacity provider would be taken from the service %s. Move that to another one first. AWS said: %s",
					strings.Join(names, ", "), retry.Describe(err))
			}
		}
		return err
	}, clusterBusy, linkedRoleIsNew,
		retry.Rule{Code: clientFault, Contains: "Cluster was not ACTIVE", Because: "the cluster is not active yet", For: 2 * time.Minute},
		retry.Rule{Code: providerInUse, Because: "a service or task still uses a capacity provider", For: 10 * time.Minute})
	if err != nil {
		return nil, err
	}
	c.Touch(clusterThing(string(m.ClusterName)))
	return out.Cluster, nil
}

const providerInUse = "ResourceInUseException"

// strands reports whether a service goes on starting tasks with a capacity provider that the list lacks.
func (m *clusterProviders) strands(s types.Service) bool {
	return s.DesiredCount > 0 && slices.ContainsFunc(s.CapacityProviderStrategy, m.lacks)
}

func (m *clusterProviders) lacks(item types.CapacityProviderStrategyItem) bool {
	return !slices.ContainsFunc(m.CapacityProviders, func(listed same.Name) bool {
		return listed.Short() == same.Name(aws.ToString(item.CapacityProvider)).Short()
	})
}

func (m *clusterProviders) putAndWait(c *native.Call) error {
	answered, err := m.put(c)
	if err != nil {
		return err
	}
	return awaitCluster(c, answered)
}
