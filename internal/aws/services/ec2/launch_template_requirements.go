package ec2

// Range bounds a property of an instance type. Zero is a bound: a maximum of no accelerators rules them out.
type Range[N int32 | float64] struct {
	Min *N `tf:"min"`
	Max *N `tf:"max"`
}

// Requirements choose instance types by their properties, in a launch template or a group.
// The two differ in how they declare memory and vCPUs, and add those themselves.
type Requirements struct {
	AcceleratorManufacturers []string `tf:"accelerator_manufacturers,set"`
	AcceleratorNames         []string `tf:"accelerator_names,set"`
	AcceleratorTypes         []string `tf:"accelerator_types,set"`
	AllowedInstanceTypes     []string `tf:"allowed_instance_types,set" conflicts:"excluded_instance_types"`
	ExcludedInstanceTypes    []string `tf:"excluded_instance_types,set"`
	CPUManufacturers         []string `tf:"cpu_manufacturers,set"`
	InstanceGenerations      []string `tf:"instance_generations,set" oneof:"current previous"`
	LocalStorageTypes        []string `tf:"local_storage_types,set" oneof:"hdd ssd"`
	BareMetal                string   `tf:"bare_metal" oneof:"included excluded required"`
	BurstablePerformance     string   `tf:"burstable_performance" oneof:"included excluded required"`
	LocalStorage             string   `tf:"local_storage" oneof:"included excluded required"`
	RequireHibernateSupport  *bool    `tf:"require_hibernate_support"`

	MaxSpotPriceAsPercentageOfOptimalOnDemandPrice int32 `tf:"max_spot_price_as_percentage_of_optimal_on_demand_price"`
	OnDemandMaxPricePercentageOverLowestPrice      int32 `tf:"on_demand_max_price_percentage_over_lowest_price"`
	SpotMaxPricePercentageOverLowestPrice          int32 `tf:"spot_max_price_percentage_over_lowest_price"`

	AcceleratorCount          *Range[int32]   `tf:"accelerator_count"`
	AcceleratorTotalMemoryMiB *Range[int32]   `tf:"accelerator_total_memory_mib"`
	BaselineEBSBandwidthMbps  *Range[int32]   `tf:"baseline_ebs_bandwidth_mbps"`
	NetworkInterfaceCount     *Range[int32]   `tf:"network_interface_count"`
	MemoryGiBPerVCPU          *Range[float64] `tf:"memory_gib_per_vcpu"`
	NetworkBandwidthGbps      *Range[float64] `tf:"network_bandwidth_gbps"`
	TotalLocalStorageGB       *Range[float64] `tf:"total_local_storage_gb"`
}
