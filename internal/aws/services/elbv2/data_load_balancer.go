package elbv2

import (
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/aws/kind"
	"berth/internal/aws/model"
	"berth/internal/aws/native"
)

type loadBalancerLookup struct {
	lookup
	balancerFacts
	Name                  string          `tf:"name,computed" api:"LoadBalancerName"`
	Type                  string          `tf:"load_balancer_type,output"`
	Internal              bool            `tf:"internal,output"`
	IPAddressType         string          `tf:"ip_address_type,output"`
	SecurityGroups        []string        `tf:"security_groups,set,output"`
	Subnets               []string        `tf:"subnets,set,output"`
	SubnetMappings        []subnetMapping `tf:"subnet_mapping,set,output"`
	EnforceRules          string          `tf:"enforce_security_group_inbound_rules_on_private_link_traffic,output" api:"EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic"`
	CustomerOwnedIPv4Pool string          `tf:"customer_owned_ipv4_pool,output"`
	IPAMPools             *ipamPools      `tf:"ipam_pools,output"`

	// These are balancerOptions, field for field.
	DeletionProtection bool   `tf:"enable_deletion_protection,output"`
	CrossZone          bool   `tf:"enable_cross_zone_load_balancing,output"`
	ZonalShift         bool   `tf:"enable_zonal_shift,output"`
	IdleTimeout        int32  `tf:"idle_timeout,output"`
	ClientKeepAlive    int32  `tf:"client_keep_alive,output"`
	DesyncMitigation   string `tf:"desync_mitigation_mode,output"`
	DropInvalidHeaders bool   `tf:"drop_invalid_header_fields,output"`
	HTTP2              bool   `tf:"enable_http2,output"`
	TLSHeaders         bool   `tf:"enable_tls_version_and_cipher_suite_headers,output"`
	WAFFailOpen        bool   `tf:"enable_waf_fail_open,output"`
	XFFClientPort      bool   `tf:"enable_xff_client_port,output"`
	XFFProcessing      string `tf:"xff_header_processing_mode,output"`
	PreserveHostHeader bool   `tf:"preserve_host_header,output"`
	DNSRouting         string `tf:"dns_record_client_routing_policy,output"`
	SecondaryIPs       *int32 `tf:"secondary_ips_auto_assigned_per_subnet,output"`
	AccessLogs         *logs  `tf:"access_logs,output"`
	ConnectionLogs     *logs  `tf:"connection_logs,output"`
	HealthCheckLogs    *logs  `tf:"health_check_logs,output"`
}

var LoadBalancerData = native.Data[loadBalancerLookup]{
	Name:     "aws_lb",
	Aliases:  []string{"aws_alb"},
	Timeouts: lookupTimeouts,
	Refs:     kind.Refs{{To: kind.LoadBalancerName, Path: "name"}},
	Read: func(c *native.Call, l *loadBalancerLookup) error {
		in := &elbv2.DescribeLoadBalancersInput{}
		in.LoadBalancerArns, in.Names = l.selectors(l.Name)
		all, err := listBalancers(c, in)
		found, err := pick(c, &l.lookup, "load balancer", all, err, func(b types.LoadBalancer) *string { return b.LoadBalancerArn })
		if err != nil {
			return err
		}
		var attributes map[string]string
		if err := readBalancerAttributes(c, l.ARN, &attributes)(); err != nil {
			return err
		}
		options := balancerOptions{CrossZone: true}
		options.fillOptions(found.Type, attributes)
		model.FromAPI(l, &options)
		model.FromAPI(l, &found)
		l.ARNSuffix, l.Internal = balancerSuffix(l.ARN), found.Scheme == types.LoadBalancerSchemeEnumInternal
		l.Subnets, l.SubnetMappings = placesOf(found)
		return nil
	},
}
