package sandbox

import (
	"cmp"
	"math/rand/v2"
	"path"
	"sync"
	"time"
)

// Effect is what a fault does to a call.
type Effect int

// The effects. Only with DelayOnly and ResetAfter does the operation run.
const (
	DelayOnly Effect = iota
	Fail
	Throttle
	ResetBefore
	ResetAfter
)

// Fault is a failure to inject into matching calls.
type Fault struct {
	// Service and Operation are names or patterns such as "Create*". Empty means all.
	Service, Operation string
	// Probability is the chance that a matching call is hit. Zero means always.
	Probability float64
	// First confines the fault to that many matching calls. Zero means no end.
	First int

	Effect Effect
	// Code, Message and Status make the error of Fail. The status is 400 unless set.
	Code, Message string
	Status        int
	// Delay comes before the effect.
	Delay time.Duration
}

func (f Fault) matches(service, operation string) bool {
	// ParseFault refuses a bad pattern, as one that matches nothing.
	serviceMatches, _ := path.Match(cmp.Or(f.Service, "*"), service)
	operationMatches, _ := path.Match(cmp.Or(f.Operation, "*"), operation)
	return serviceMatches && operationMatches
}

// armedFault has its own random source, so that one fault's choices do not shift another's.
type armedFault struct {
	Fault
	random *rand.Rand
	seen   int
}

type injector struct {
	mu     sync.Mutex
	faults []*armedFault
}

func newInjector(faults []Fault, seed uint64) *injector {
	in := &injector{}
	for i, fault := range faults {
		in.faults = append(in.faults, &armedFault{Fault: fault, random: rand.New(rand.NewPCG(seed, uint64(i)))})
	}
	return in
}

// draw gives the first fault that hits a call, with the delays of all faults up to that one added.
// Later faults do not count the call.
func (in *injector) draw(service, operation string) Fault {
	in.mu.Lock()
	defer in.mu.Unlock()
	var delay time.Duration
	for _, f := range in.faults {
		if !f.matches(service, operation) {
			continue
		}
		f.seen++
		if f.First > 0 && f.seen > f.First || f.Probability > 0 && f.random.Float64() >= f.Probability {
			continue
		}
		delay += f.Delay
		if f.Effect != DelayOnly {
			hit := f.Fault
			hit.Delay = delay
			return hit
		}
	}
	return Fault{Delay: delay}
}

// Inject replaces the server's faults.
func (s *Server) Inject(faults []Fault, seed uint64) { s.faults.Store(newInjector(faults, seed)) }
