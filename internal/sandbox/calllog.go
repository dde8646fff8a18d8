package sandbox

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// CodeReset is the Error of a call that got no answer.
const CodeReset = "ConnectionReset"

// keptCalls bounds the memory of a server that runs for long.
const keptCalls = 100_000

// Call is the record of one call. It holds no part of a body but the subject.
type Call struct {
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
	Service   string    `json:"service"`
	Operation string    `json:"operation"`
	Region    string    `json:"region"`
	// Subject is the main name or id in the request.
	Subject string `json:"subject,omitempty"`
	// Status is 0 when the connection was reset.
	Status int    `json:"status"`
	Error  string `json:"error,omitempty"`
}

// Calls gives the calls so far in the order in which they ended: all of them, or at least the last 100,000.
func (s *Server) Calls() []Call {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return slices.Clone(s.log.calls)
}

type callLog struct {
	mu    sync.Mutex
	calls []Call
	out   io.Writer
	err   error
}

func (l *callLog) add(call Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.calls) == 2*keptCalls {
		l.calls = slices.Delete(l.calls, 0, keptCalls)
	}
	l.calls = append(l.calls, call)
	if l.out == nil {
		return
	}
	if err := json.NewEncoder(l.out).Encode(call); err != nil && l.err == nil {
		l.err = fmt.Errorf("writing the call log: %w", err)
	}
}

func (l *callLog) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}
