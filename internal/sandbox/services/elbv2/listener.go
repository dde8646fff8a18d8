package elbv2

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"berth/internal/sandbox/cloud"
)

func listenerOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(createListener, "LoadBalancerArn", "DefaultActions"), cloud.Read(describeListeners),
		cloud.Write(modifyListener, "ListenerArn"), cloud.Write(deleteListener, "ListenerArn"),
	}
}

type listener struct {
	Listener       types.Listener
	DefaultRuleARN string
	Attributes     map[string]string
	// Certificates are those besides the default one.
	Certificates []string
}

const (
	defaultSSLPolicy = "ELBSecurityPolicy-2016-08"
	maxListeners     = 50
)

var listenerProtocols = map[types.LoadBalancerTypeEnum][]types.ProtocolEnum{
	application: {"HTTP", "HTTPS"},
	network:     {"TCP", "TLS", "UDP", "TCP_UDP", "QUIC", "TCP_QUIC"},
}

func isHTTP(p types.ProtocolEnum) bool {
	return p == types.ProtocolEnumHttp || p == types.ProtocolEnumHttps
}

func isSecure(p types.ProtocolEnum) bool {
	return p == types.ProtocolEnumHttps || p == types.ProtocolEnumTls
}

func (r *region) listenersOf(loadBalancerARN string) []*listener {
	return where(r.Listeners, func(l *listener) bool { return *l.Listener.LoadBalancerArn == loadBalancerARN })
}

func (r *region) removeListener(arn string) {
	for _, rule := range r.rulesOf(arn) {
		r.removeRule(rule.ARN)
	}
	delete(r.Listeners, arn)
	delete(r.Tags, arn)
}

func namedListener(c *cloud.Call, in cloud.Input) (*listener, error) {
	return get(c, store.In(c).Listeners, listenerKind, cloud.Field[string](in, "ListenerArn"))
}

func (l *listener) view() types.Listener {
	view := l.Listener
	view.DefaultActions = withoutSecrets(view.DefaultActions)
	return view
}

// completeListener checks a listener as a request would leave it, and fills in its defaults.
func (r *region) completeListener(c *cloud.Call, l *types.Listener, before []types.Action) (err error) {
	switch kind := r.Balancers[*l.LoadBalancerArn].Balancer.Type; {
	case kind == gateway && (l.Port != nil || l.Protocol != ""):
		return c.Invalid("A port and protocol cannot be specified for gateway listeners")
	case kind == gateway:
	case l.Port == nil:
		return c.Invalid("A listener port must be specified")
	case !slices.Contains(listenerProtocols[kind], l.Protocol):
		return c.Invalid("Listener protocol '%s' must be one of '%s'", l.Protocol,
			strings.ReplaceAll(strings.Trim(fmt.Sprint(listenerProtocols[kind]), "[]"), " ", ", "))
	}
	if err := cmp.Or(c.Range("port", l.Port, 1, 65535), completeSecurity(c, l)); err != nil {
		return err
	}
	l.DefaultActions, err = r.completeActions(c, l, l.DefaultActions, before)
	return err
}

func completeSecurity(c *cloud.Call, l *types.Listener) error {
	switch secure := isSecure(l.Protocol); {
	case len(l.AlpnPolicy) > 0 && l.Protocol != types.ProtocolEnumTls:
		return &types.ALPNPolicyNotSupportedException{Message: cloud.Message("An ALPN policy cannot be specified for %s listeners", l.Protocol)}
	case l.MutualAuthentication != nil && l.Protocol != types.ProtocolEnumHttps:
		return c.Invalid("Mutual authentication cannot be specified for %s listeners", l.Protocol)
	case !secure && len(l.Certificates) > 0:
		return c.Invalid("A certificate cannot be specified for %s listeners", l.Protocol)
	case !secure && l.SslPolicy != nil:
		return c.Invalid("An SSL policy cannot be specified for %s listeners", l.Protocol)
	case !secure:
		return nil
	case len(l.Certificates) != 1:
		return c.Invalid("A certificate must be specified for %s listeners", l.Protocol)
	case l.SslPolicy != nil && !strings.HasPrefix(*l.SslPolicy, "ELBSecurityPolicy-"):
		return &types.SSLPolicyNotFoundException{Message: cloud.Message("SSL policy '%s' not found", *l.SslPolicy)}
	}
	l.SslPolicy = cmp.Or(l.SslPolicy, new(defaultSSLPolicy))
	if l.Protocol == types.ProtocolEnumHttps {
		l.MutualAuthentication = cmp.Or(l.MutualAuthentication, &types.MutualAuthenticationAttributes{Mode: new("off")})
		if mode := aws.ToString(l.MutualAuthentication.Mode); mode == "verify" {
			return c.Lacks("trust stores")
		} else if mode != "off" && mode != "passthrough" {
			return c.Invalid("Mutual authentication mode '%s' must be one of 'off, passthrough, verify'", mode)
		}
	}
	return checkCertificate(c, l.Certificates[0])
}

// listenerOnSamePort is another listener of the load balancer on the same port, or nil.
func (r *region) listenerOnSamePort(l *types.Listener) *listener {
	for _, other := range r.listenersOf(*l.LoadBalancerArn) {
		if aws.ToInt32(other.Listener.Port) == aws.ToInt32(l.Port) && *other.Listener.ListenerArn != aws.ToString(l.ListenerArn) {
			return other
		}
	}
	return nil
}

func duplicateListener() error {
	return &types.DuplicateListenerException{Message: cloud.Message("A listener already exists on this port for this load balancer")}
}

func createListener(c *cloud.Call, in *elbv2.CreateListenerInput) (*elbv2.CreateListenerOutput, error) {
	r := store.In(c)
	b, loadBalancerErr := get(c, r.Balancers, loadBalancerKind, *in.LoadBalancerArn)
	tags, err := newTags(c, in.Tags)
	if err := cmp.Or(loadBalancerErr, err); err != nil {
		return nil, err
	}
	l := types.Listener{
		LoadBalancerArn: in.LoadBalancerArn, Port: in.Port, Protocol: in.Protocol, DefaultActions: in.DefaultActions,
		Certificates: in.Certificates, SslPolicy: in.SslPolicy, AlpnPolicy: in.AlpnPolicy, MutualAuthentication: in.MutualAuthentication,
	}
	if err := r.completeListener(c, &l, nil); err != nil {
		return nil, err
	}
	if other := r.listenerOnSamePort(&l); other != nil {
		l.ListenerArn = other.Listener.ListenerArn
		if !reflect.DeepEqual(l, other.Listener) {
			return nil, duplicateListener()
		}
		return &elbv2.CreateListenerOutput{Listeners: []types.Listener{other.view()}}, nil
	}
	if len(r.listenersOf(*in.LoadBalancerArn)) >= maxListeners {
		return nil, &types.TooManyListenersException{Message: cloud.Message("The quota for the number of listeners per load balancer has been reached")}
	}
	arn := c.ARN(service, listenerKind+"/"+b.path()+"/"+c.Hex(16))
	l.ListenerArn = &arn
	r.Listeners[arn], r.Tags[arn] = &listener{Listener: l, DefaultRuleARN: newRuleARN(c, arn)}, tags
	return &elbv2.CreateListenerOutput{Listeners: []types.Listener{r.Listeners[arn].view()}}, nil
}

func describeListeners(c *cloud.Call, in *elbv2.DescribeListenersInput) (*elbv2.DescribeListenersOutput, error) {
	r := store.In(c)
	if (in.LoadBalancerArn == nil) == (len(in.ListenerArns) == 0) {
		return nil, c.Invalid("You must specify either listener ARNs or a load balancer ARN")
	}
	found, err := getAll(c, r.Listeners, listenerKind, in.ListenerArns)
	if in.LoadBalancerArn != nil {
		_, err = get(c, r.Balancers, loadBalancerKind, *in.LoadBalancerArn)
		found = r.listenersOf(*in.LoadBalancerArn)
	}
	if err != nil {
		return nil, err
	}
	found, next, err := page(c, found, func(l *listener) string { return *l.Listener.ListenerArn }, in.Marker, in.PageSize)
	return &elbv2.DescribeListenersOutput{Listeners: cloud.Map(found, (*listener).view), NextMarker: next}, err
}

// modifyListener keeps what the request leaves out, but for what the new protocol cannot have.
func modifyListener(c *cloud.Call, in *elbv2.ModifyListenerInput) (*elbv2.ModifyListenerOutput, error) {
	r := store.In(c)
	record, err := get(c, r.Listeners, listenerKind, *in.ListenerArn)
	if err != nil {
		return nil, err
	}
	l := record.Listener
	l.Port, l.Protocol = cmp.Or(in.Port, l.Port), cmp.Or(in.Protocol, l.Protocol)
	if !isSecure(l.Protocol) {
		l.Certificates, l.SslPolicy, l.AlpnPolicy, l.MutualAuthentication = nil, nil, nil, nil
	}
	l.SslPolicy, l.MutualAuthentication = cmp.Or(in.SslPolicy, l.SslPolicy), cmp.Or(in.MutualAuthentication, l.MutualAuthentication)
	l.Certificates, l.AlpnPolicy = orList(in.Certificates, l.Certificates), orList(in.AlpnPolicy, l.AlpnPolicy)
	l.DefaultActions = orList(in.DefaultActions, l.DefaultActions)
	if err := r.completeListener(c, &l, record.Listener.DefaultActions); err != nil {
		return nil, err
	} else if r.listenerOnSamePort(&l) != nil {
		return nil, duplicateListener()
	}
	record.Listener = l
	if !isSecure(l.Protocol) {
		record.Certificates = nil
	}
	return &elbv2.ModifyListenerOutput{Listeners: []types.Listener{record.view()}}, nil
}

func orList[T any](given, kept []T) []T {
	if len(given) > 0 {
		return given
	}
	return kept
}

func deleteListener(c *cloud.Call, in *elbv2.DeleteListenerInput) (*elbv2.DeleteListenerOutput, error) {
	r := store.In(c)
	if _, err := get(c, r.Listeners, listenerKind, *in.ListenerArn); err != nil {
		return nil, err
	}
	r.removeListener(*in.ListenerArn)
	return nil, nil
}
