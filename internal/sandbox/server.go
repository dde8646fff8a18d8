// Package sandbox is a simulated AWS account that speaks AWS's own protocols to any client.
// It shares no code with the native provider, so that neither inherits the other's mistakes.
package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/wire"
)

// DefaultRegion is the region of a configuration or an Invoke that names none.
const DefaultRegion = "us-west-2"

// Options shape a sandbox. The zero value is quick and reliable.
type Options struct {
	// Latency is added to every call, in real time.
	Latency time.Duration
	// RateLimits turns on AWS's documented rate limits.
	RateLimits bool
	// Faults are failures to inject. Seed fixes their dice.
	Faults []Fault
	Seed   uint64
	// LagScale multiplies the models' lags, which are tens of milliseconds. Zero means 1.
	LagScale float64
	// Now is the clock for lags, rate limits and timestamps. Nil means time.Now.
	Now func() time.Time
	// CallLog receives a Call as one line of JSON when each call ends.
	CallLog io.Writer
	// Services replaces the usual models, for tests of the frame.
	Services []cloud.Service
}

// Server serves one account.
type Server struct {
	now      func() time.Time
	latency  time.Duration
	services []*service
	codec    *wire.Codec
	account  *cloud.Account
	faults   atomic.Pointer[injector]
	limiter  *limiter // Nil without rate limits.
	log      *callLog
	disk     *disk // Nil for an account in memory.

	mu        sync.Mutex
	listening []*http.Server
}

// New makes a server with an empty account in memory.
func New(o Options) *Server { return newServer(o, nil) }

func newServer(o Options, snapshot map[string]json.RawMessage) *Server {
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Services == nil {
		o.Services = Services()
	}
	s := &Server{now: o.Now, latency: o.Latency, log: &callLog{out: o.CallLog}}
	s.Inject(o.Faults, o.Seed)
	var apis []wire.API
	for _, model := range o.Services {
		s.services = append(s.services, newService(model))
		apis = append(apis, model.API)
	}
	s.codec = wire.NewCodec(apis...)
	s.account = cloud.NewAccount(s.codec, o.Now, o.LagScale, snapshot)
	for _, model := range o.Services {
		if model.Tick != nil {
			s.account.AddTick(model.Tick)
		}
	}
	if o.RateLimits {
		s.limiter = newLimiter()
	}
	return s
}

// Listen serves in the background until Close, and gives the endpoint's URL. The address is
// HOST:PORT, :PORT or PORT. The host is loopback unless named, and an empty address takes a free port.
func (s *Server) Listen(address string) (url string, err error) {
	if !strings.Contains(address, ":") {
		address = ":" + cmp.Or(address, "0")
	}
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", fmt.Errorf("the sandbox cannot listen on %s (give HOST:PORT with a free port, or port 0 for any): %w", address, err)
	}
	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listening = append(s.listening, server)
	go func() { _ = server.Serve(listener) }() // It ends when Close closes the listener.
	return "http://" + listener.Addr().String(), nil
}

// Close stops listening, saves and unlocks an account on disk, and reports a call log that could not be written.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, server := range s.listening {
		errs = append(errs, server.Close())
	}
	s.listening = nil
	if s.disk != nil {
		errs = append(errs, s.disk.close(s.account))
	}
	return errors.Join(append(errs, s.log.failure())...)
}
