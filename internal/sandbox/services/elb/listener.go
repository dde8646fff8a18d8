package elb

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"berth/internal/sandbox/cloud"
)

var (
	// speaksHTTP holds every protocol. A listener's two sides must agree on the value.
	speaksHTTP     = map[string]bool{"HTTP": true, "HTTPS": true, "TCP": false, "SSL": false}
	certificateARN = regexp.MustCompile(`^arn:[a-z-]+:(acm:[a-z0-9-]+:\d{12}:certificate|iam::\d{12}:server-certificate)/.+$`)
)

// completeListener checks a listener, and puts its protocols in upper case. Any well-formed certificate is taken to exist.
func completeListener(c *cloud.Call, l *types.Listener) error {
	if err := cmp.Or(c.Require(l, "Protocol", "InstancePort"), c.Range("listeners.member.instancePort", l.InstancePort, 1, 65535),
		c.Range("listeners.member.loadBalancerPort", &l.LoadBalancerPort, 1, 65535)); err != nil {
		return err
	}
	front := strings.ToUpper(*l.Protocol)
	frontHTTP, frontKnown := speaksHTTP[front]
	back := strings.ToUpper(aws.ToString(l.InstanceProtocol))
	if back == "" && frontHTTP {
		back = "HTTP"
	} else if back == "" {
		back = "TCP"
	}
	l.Protocol, l.InstanceProtocol = &front, &back
	backHTTP, backKnown := speaksHTTP[back]
	switch secure, certificate := front == "HTTPS" || front == "SSL", aws.ToString(l.SSLCertificateId); {
	case !frontKnown || !backKnown || frontHTTP != backHTTP:
		return &types.UnsupportedProtocolException{Message: cloud.Message("A listener cannot forward %s to %s", front, back)}
	case secure && certificate == "":
		return c.Invalid("Secure Listeners need to specify a SSLCertificateId")
	case secure && !certificateARN.MatchString(certificate):
		return &types.CertificateNotFoundException{Message: cloud.Message("Server Certificate not found for the key: %s", certificate)}
	case !secure && certificate != "":
		return c.Invalid("A certificate cannot be specified for %s listeners", front)
	case !secure:
		l.SSLCertificateId = nil
	}
	return nil
}

// withListeners gives the listeners with more added. Adding one that is there already changes nothing.
func withListeners(c *cloud.Call, listeners, more []types.Listener) ([]types.Listener, error) {
	listeners = slices.Clone(listeners)
	for _, l := range more {
		if err := completeListener(c, &l); err != nil {
			return nil, err
		}
		if at := slices.IndexFunc(listeners, onPort(l.LoadBalancerPort)); at < 0 {
			listeners = append(listeners, l)
		} else if !reflect.DeepEqual(listeners[at], l) {
			return nil, &types.DuplicateListenerException{Message: cloud.Message(
				"A listener already exists with LoadBalancerPort %d, but with a different InstancePort, Protocol, or SSLCertificateId", l.LoadBalancerPort)}
		}
	}
	return listeners, nil
}

func onPort(port int32) func(types.Listener) bool {
	return func(l types.Listener) bool { return l.LoadBalancerPort == port }
}

func createListeners(c *cloud.Call, b *loadBalancer, in *elb.CreateLoadBalancerListenersInput) (*elb.CreateLoadBalancerListenersOutput, error) {
	listeners, err := withListeners(c, b.Listeners, in.Listeners)
	if err == nil {
		b.Listeners = listeners
	}
	return nil, err
}

func deleteListeners(_ *cloud.Call, b *loadBalancer, in *elb.DeleteLoadBalancerListenersInput) (*elb.DeleteLoadBalancerListenersOutput, error) {
	b.Listeners = slices.DeleteFunc(b.Listeners, func(l types.Listener) bool { return slices.Contains(in.LoadBalancerPorts, l.LoadBalancerPort) })
	return nil, nil
}

func setCertificate(c *cloud.Call, in *elb.SetLoadBalancerListenerSSLCertificateInput) (*elb.SetLoadBalancerListenerSSLCertificateOutput, error) {
	b, err := get(c, *in.LoadBalancerName)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(b.Listeners, onPort(in.LoadBalancerPort))
	if at < 0 {
		return nil, &types.ListenerNotFoundException{Message: cloud.Message("The load balancer has no listener on port %d", in.LoadBalancerPort)}
	}
	l := b.Listeners[at]
	l.SSLCertificateId = in.SSLCertificateId
	if err = completeListener(c, &l); err == nil {
		b.Listeners[at] = l
	}
	return nil, err
}
