package elbv2

import (
	"maps"
	"math"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
)

// attribute is the default of a setting, and the values that it takes.
type attribute struct {
	fallback    string
	words       []string
	least, most int // If most is not 0, the whole numbers in this range are allowed besides the words.
}

func flag(fallback bool) attribute {
	return attribute{fallback: strconv.FormatBool(fallback), words: []string{"true", "false"}}
}

// choice defaults to the first word.
func choice(words ...string) attribute { return attribute{fallback: words[0], words: words} }

func number(fallback string, least, most int, words ...string) attribute {
	return attribute{fallback, words, least, most}
}

var anyText = attribute{}

type attributeTable map[string]attribute

const deletionProtection = "deletion_protection.enabled"

var logKinds = []string{"access_logs", "connection_logs", "health_check_logs"}

func (b *loadBalancer) attributeTable() attributeTable {
	kind := b.Balancer.Type
	t := attributeTable{deletionProtection: flag(false), "load_balancing.cross_zone.enabled": flag(false)}
	var logs []string
	if kind != gateway {
		t["ipv6.deny_all_igw_traffic"] = flag(b.Balancer.Scheme == types.LoadBalancerSchemeEnumInternal)
		t["zonal_shift.config.enabled"] = flag(false)
	}
	switch kind {
	case application:
		logs = logKinds
		maps.Copy(t, attributeTable{
			"load_balancing.cross_zone.enabled":                        choice("true"),
			"idle_timeout.timeout_seconds":                             number("60", 1, 4000),
			"client_keep_alive.seconds":                                number("3600", 60, 604800),
			"routing.http.desync_mitigation_mode":                      choice("defensive", "monitor", "strictest"),
			"routing.http.drop_invalid_header_fields.enabled":          flag(false),
			"routing.http.preserve_host_header.enabled":                flag(false),
			"routing.http.x_amzn_tls_version_and_cipher_suite.enabled": flag(false),
			"routing.http.xff_client_port.enabled":                     flag(false),
			"routing.http.xff_header_processing.mode":                  choice("append", "preserve", "remove"),
			"routing.http2.enabled":                                    flag(true),
			"waf.fail_open.enabled":                                    flag(false),
		})
	case network:
		logs = logKinds[:1]
		t["dns_record.client_routing_policy"] = choice("any_availability_zone", "availability_zone_affinity", "partial_availability_zone_affinity")
		t["secondary_ips.auto_assigned.per_subnet"] = number("0", 0, 7)
	}
	for _, log := range logs {
		t[log+".s3.enabled"], t[log+".s3.bucket"], t[log+".s3.prefix"] = flag(false), anyText, anyText
	}
	return t
}

func (l *listener) attributeTable() attributeTable {
	t, protocol := attributeTable{}, l.Listener.Protocol
	if isHTTP(protocol) {
		t["routing.http.response.server.enabled"] = flag(true)
		for _, header := range []string{
			"strict_transport_security", "access_control_allow_origin", "access_control_allow_methods", "access_control_allow_headers",
			"access_control_allow_credentials", "access_control_expose_headers", "access_control_max_age",
			"content_security_policy", "x_content_type_options", "x_frame_options",
		} {
			t["routing.http.response."+header+".header_value"] = anyText
		}
	}
	switch protocol {
	case types.ProtocolEnumHttps:
		for _, header := range []string{
			"mtls_clientcert", "mtls_clientcert_issuer", "mtls_clientcert_leaf", "mtls_clientcert_serial_number",
			"mtls_clientcert_subject", "mtls_clientcert_validity", "tls_cipher_suite", "tls_version",
		} {
			t["routing.http.request.x_amzn_"+header+".header_name"] = anyText
		}
	case types.ProtocolEnumTcp, types.ProtocolEnumTcpUdp, types.ProtocolEnumGeneve:
		t["tcp.idle_timeout.seconds"] = number("350", 60, 6000)
	}
	return t
}

func (g *targetGroup) attributeTable() attributeTable {
	if g.Group.TargetType == types.TargetTypeEnumLambda {
		return attributeTable{"lambda.multi_value_headers.enabled": flag(false)}
	}
	protocol := g.Group.Protocol
	t := attributeTable{"deregistration_delay.timeout_seconds": number("300", 0, 3600), "stickiness.enabled": flag(false)}
	if protocol == types.ProtocolEnumGeneve {
		t["stickiness.type"] = choice("source_ip_dest_ip_proto", "source_ip_dest_ip")
		t["target_failover.on_deregistration"] = choice("no_rebalance", "rebalance")
		t["target_failover.on_unhealthy"] = choice("no_rebalance", "rebalance")
		return t
	}
	maps.Copy(t, attributeTable{
		"load_balancing.cross_zone.enabled":                                              choice("use_load_balancer_configuration", "true", "false"),
		"target_group_health.dns_failover.minimum_healthy_targets.count":                 number("1", 1, math.MaxInt32, "off"),
		"target_group_health.dns_failover.minimum_healthy_targets.percentage":            number("off", 1, 100, "off"),
		"target_group_health.unhealthy_state_routing.minimum_healthy_targets.count":      number("1", 1, math.MaxInt32),
		"target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage": number("off", 1, 100, "off"),
	})
	if isHTTP(protocol) {
		maps.Copy(t, attributeTable{
			"load_balancing.algorithm.type":               choice("round_robin", "least_outstanding_requests", "weighted_random"),
			"load_balancing.algorithm.anomaly_mitigation": choice("off", "on"),
			"slow_start.duration_seconds":                 number("0", 30, 900, "0"),
			"stickiness.type":                             choice("lb_cookie", "app_cookie"),
			"stickiness.app_cookie.cookie_name":           anyText,
			"stickiness.app_cookie.duration_seconds":      number("86400", 1, 604800),
			"stickiness.lb_cookie.duration_seconds":       number("86400", 1, 604800),
		})
		return t
	}
	datagrams := protocol != types.ProtocolEnumTcp && protocol != types.ProtocolEnumTls
	maps.Copy(t, attributeTable{
		"stickiness.type": choice("source_ip"),
		"deregistration_delay.connection_termination.enabled":          flag(datagrams),
		"preserve_client_ip.enabled":                                   flag(datagrams || g.Group.TargetType != types.TargetTypeEnumIp),
		"proxy_protocol_v2.enabled":                                    flag(false),
		"target_health_state.unhealthy.connection_termination.enabled": flag(true),
		"target_health_state.unhealthy.draining_interval_seconds":      number("0", 0, 360000),
	})
	return t
}
