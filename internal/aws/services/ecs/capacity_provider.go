package ecs

import (
	"errors"
	"fmt"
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
)

type capacityProvider struct {
	native.Regional
	native.Tagged
	ARN       string             `tf:"arn,output" api:"CapacityProviderArn"`
	Name      name               `tf:"name,required,replace"`
	Cluster   same.Name          `tf:"cluster,replace"`
	Group     *groupProvider     `tf:"auto_scaling_group_provider" api:"AutoScalingGroupProvider" conflicts:"managed_instances_provider cluster"`
	Instances *instancesProvider `tf:"managed_instances_provider" api:"ManagedInstancesProvider"`
}

type groupProvider struct {
	AutoScalingGroupARN          same.Name                          `tf:"auto_scaling_group_arn,required,replace"`
	ManagedDraining              types.ManagedDraining              `tf:"managed_draining,computed"`
	ManagedTerminationProtection types.ManagedTerminationProtection `tf:"managed_termination_protection,computed"`
	ManagedScaling               *struct {
		InstanceWarmupPeriod   *int32                     `tf:"instance_warmup_period,computed" range:"0..10000"`
		MaximumScalingStepSize int32                      `tf:"maximum_scaling_step_size,computed" range:"1..10000"`
		MinimumScalingStepSize int32                      `tf:"minimum_scaling_step_size,computed" range:"1..10000"`
		Status                 types.ManagedScalingStatus `tf:"status,computed"`
		TargetCapacity         int32                      `tf:"target_capacity,computed" range:"1..100"`
	} `tf:"managed_scaling,computed"`
}

type instancesProvider struct {
	InfrastructureRoleARN      string                `tf:"infrastructure_role_arn,required"`
	PropagateTags              types.PropagateMITags `tf:"propagate_tags"`
	InfrastructureOptimization *struct {
		ScaleInAfter *int32 `tf:"scale_in_after" range:"-1..3600"`
	} `tf:"infrastructure_optimization"`
	InstanceLaunchTemplate *struct {
		CapacityOptionType    types.CapacityOptionType                `tf:"capacity_option_type,computed,replace"`
		EC2InstanceProfileARN string                                  `tf:"ec2_instance_profile_arn,required"`
		Monitoring            types.ManagedInstancesMonitoringOptions `tf:"monitoring"`
		InstanceRequirements  *instanceRequirements                   `tf:"instance_requirements"`
		NetworkConfiguration  *struct {
			SecurityGroups []string `tf:"security_groups,set"`
			Subnets        []string `tf:"subnets,required,set"`
		} `tf:"network_configuration,required"`
		StorageConfiguration *struct {
			StorageSizeGiB int32 `tf:"storage_size_gib,required"`
		} `tf:"storage_configuration"`
	} `tf:"instance_launch_template,required"`
}

type instanceRequirements struct {
	AcceleratorManufacturers  []types.AcceleratorManufacturer `tf:"accelerator_manufacturers,set"`
	AcceleratorNames          []types.AcceleratorName         `tf:"accelerator_names,set"`
	AcceleratorTypes          []types.AcceleratorType         `tf:"accelerator_types,set"`
	AllowedInstanceTypes      []string                        `tf:"allowed_instance_types,set"`
	BareMetal                 types.BareMetal                 `tf:"bare_metal"`
	BurstablePerformance      types.BurstablePerformance      `tf:"burstable_performance"`
	CPUManufacturers          []types.CpuManufacturer         `tf:"cpu_manufacturers,set"`
	ExcludedInstanceTypes     []string                        `tf:"excluded_instance_types,set"`
	InstanceGenerations       []types.InstanceGeneration      `tf:"instance_generations,set"`
	LocalStorage              types.LocalStorage              `tf:"local_storage"`
	LocalStorageTypes         []types.LocalStorageType        `tf:"local_storage_types,set"`
	SpotOfOnDemand            int32                           `tf:"max_spot_price_as_percentage_of_optimal_on_demand_price" api:"MaxSpotPriceAsPercentageOfOptimalOnDemandPrice"`
	OnDemandOverLowest        int32                           `tf:"on_demand_max_price_percentage_over_lowest_price" api:"OnDemandMaxPricePercentageOverLowestPrice"`
	SpotOverLowest            int32                           `tf:"spot_max_price_percentage_over_lowest_price" api:"SpotMaxPricePercentageOverLowestPrice"`
	RequireHibernateSupport   bool                            `tf:"require_hibernate_support"`
	AcceleratorCount          *span[int32]                    `tf:"accelerator_count"`
	AcceleratorTotalMemoryMiB *span[int32]                    `tf:"accelerator_total_memory_mib"`
	BaselineEBSBandwidthMbps  *span[int32]                    `tf:"baseline_ebs_bandwidth_mbps"`
	MemoryGiBPerVCPU          *span[float64]                  `tf:"memory_gib_per_vcpu"`
	NetworkBandwidthGbps      *span[float64]                  `tf:"network_bandwidth_gbps"`
	NetworkInterfaceCount     *span[int32]                    `tf:"network_interface_count"`
	TotalLocalStorageGB       *span[float64]                  `tf:"total_local_storage_gb"`
	MemoryMiB                 *atLeast                        `tf:"memory_mib,required"`
	VCPUCount                 *atLeast                        `tf:"vcpu_count,required"`
}

type span[N int32 | float64] struct {
	Min *N `tf:"min"`
	Max *N `tf:"max"`
}

type atLeast struct {
	Min int32 `tf:"min,required"`
	Max int32 `tf:"max"`
}

var CapacityProviderResource = native.Resource[capacityProvider]{
	Name:     "aws_ecs_capacity_provider",
	Recovery: native.ByName,
	Identity: native.UniqueInRegion("capacity provider", "name"),
	Naming:   namedBy("name"),
	Provides: kind.Provides{kind.CapacityProvider: kind.By("name")},
	Refs: kind.Refs{
		{To: kind.AutoScalingGroup, Path: "auto_scaling_group_provider.auto_scaling_group_arn"},
		{To: kind.InstanceProfile, Path: "managed_instances_provider.instance_launch_template.ec2_instance_profile_arn", CreatedAfter: true},
		kind.AssumedRole("managed_instances_provider.infrastructure_role_arn"),
	},
	Traits:    native.Traits{Held: true},
	PlainTags: true,
	Find:      func(_ *native.Call, p *capacityProvider) (string, error) { return string(p.Name), nil },

	Validate: func(v *native.Validation, _ *capacityProvider) {
		switch managed := v.Configured("managed_instances_provider"); {
		case !managed && !v.Configured("auto_scaling_group_provider"):
			v.Errorf("name", "A capacity provider needs an auto_scaling_group_provider or a managed_instances_provider block.")
		case managed && v.Known("managed_instances_provider") && !v.Configured("cluster"):
			v.Errorf("managed_instances_provider", "Managed instances belong to one cluster. Set cluster.")
		}
	},

	Create: func(c *native.Call, p *capacityProvider) error {
		in := model.ToAPI[ecs.CreateCapacityProviderInput](p)
		in.Tags = model.ToPairs[types.Tag](p.TagsAll)
		// The official provider sends 0 for a warm-up that is left out, where ECS would choose 300 seconds.
		if group := in.AutoScalingGroupProvider; group != nil && group.ManagedScaling != nil {
			group.ManagedScaling.InstanceWarmupPeriod = new(aws.ToInt32(group.ManagedScaling.InstanceWarmupPeriod))
		}
		out, err := retry.Call(c, Client(c).CreateCapacityProvider, in, linkedRoleIsNew, retry.Rule{
			Code: clientFault, Contains: "service linked role", Because: linkedRoleIsNew.Because, For: time.Minute,
		})
		if err != nil {
			return err
		}
		p.ID = aws.ToString(out.CapacityProvider.CapacityProviderArn)
		c.Created()
		if out.CapacityProvider.Status != types.CapacityProviderStatusProvisioning {
			return nil
		}
		return p.await(c, untilReady)
	},

	Read: func(c *native.Call, p *capacityProvider) error {
		found, err := p.find(c)
		if err == nil {
			model.FromAPI(p, &found)
			p.ID, p.TagsAll = p.ARN, model.FromPairs(found.Tags)
		}
		return err
	},

	Update: func(c *native.Call, _, p *capacityProvider) error {
		if err := retry.Send(c, Client(c).UpdateCapacityProvider, model.ToAPI[ecs.UpdateCapacityProviderInput](p), clusterBusy); err != nil {
			return err
		}
		return p.await(c, untilReady)
	},

	Delete: func(c *native.Call, p *capacityProvider) error {
		if _, err := p.find(c); err != nil {
			return err
		}
		in := model.ToAPI[ecs.DeleteCapacityProviderInput](p)
		in.CapacityProvider = &p.ID
		if err := retry.Send(c, Client(c).DeleteCapacityProvider, in, clusterBusy); err != nil {
			return err
		}
		return p.await(c, untilGone)
	},

	Tag: native.TagByID[capacityProvider](retag),
}

var capacityProviders = &native.Batch[types.CapacityProvider]{Max: 10,
	Fetch: func(c *native.Call, _ string, ids []string) (map[string]types.CapacityProvider, error) {
		out, err := Client(c).DescribeCapacityProviders(c, &ecs.DescribeCapacityProvidersInput{
			CapacityProviders: ids, Include: []types.CapacityProviderField{types.CapacityProviderFieldTags},
		})
		if err != nil {
			return nil, err
		}
		return index(out.CapacityProviders, func(found types.CapacityProvider) (name, arn *string, status string) {
			return found.Name, found.CapacityProviderArn, string(found.Status)
		}), unexpected(out.Failures)
	}}

func (p *capacityProvider) find(c *native.Call) (types.CapacityProvider, error) {
	found, err := capacityProviders.Get(c, "", p.ID)
	if found.Status == types.CapacityProviderStatusInactive {
		return found, native.ErrGone
	}
	return found, err
}

// What await waits for.
const untilReady, untilGone = false, true

// await waits for the change that is under way to end. A deletion that has ended gives ErrGone.
func (p *capacityProvider) await(c *native.Call, deleting bool) error {
	start := time.Now()
	return retry.Until(c, func() (string, error) {
		found, err := p.find(c)
		switch update := string(found.UpdateStatus); {
		case errors.Is(err, native.ErrGone) && !deleting && time.Since(start) < visibilityLag:
			return "ECS does not show the capacity provider yet", nil
		case err != nil:
			return "", err
		case strings.HasSuffix(update, "_FAILED") && strings.HasPrefix(update, "DELETE") == deleting:
			return "", fmt.Errorf("ECS reports %s: %s", update, Printable(aws.ToString(found.UpdateStatusReason)))
		case deleting:
			return "the capacity provider is being deleted", nil
		case strings.HasSuffix(update, "_IN_PROGRESS") || found.Status == types.CapacityProviderStatusProvisioning:
			return "the capacity provider is being set up", nil
		}
		return "", nil
	})
}
