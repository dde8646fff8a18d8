package sandbox

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// FaultSyntax explains ParseFault's text, for a flag's help.
const FaultSyntax = `SERVICE:OPERATION,EFFECT[,delay=DURATION][,p=CHANCE][,first=N][,message=TEXT]
Names may hold * and ?. EFFECT is error=CODE[,status=N], throttle, 500, reset,
reset-after (the call takes effect first) or delay=DURATION. message= comes last.
Example: ecs:Create*,throttle,p=0.2`

// ParseFault reads a fault in FaultSyntax. It refuses one that no operation of the sandbox could meet.
func ParseFault(text string) (Fault, error) {
	f, err := parseFault(text)
	if err != nil {
		return Fault{}, fmt.Errorf("the fault %q: %w\nA fault is %s", text, err, FaultSyntax)
	}
	var names []string
	for _, service := range Services() {
		names = append(names, service.Name)
		for _, operation := range service.Operations {
			if f.matches(service.Name, operation.Name()) {
				return f, nil
			}
		}
	}
	return Fault{}, fmt.Errorf("the fault %q matches no operation of the sandbox: spell operations as in GetCallerIdentity, and services as one of %s",
		text, strings.Join(names, ", "))
}

func parseFault(text string) (f Fault, err error) {
	text, f.Message, _ = strings.Cut(text, ",message=")
	parts := strings.Split(text, ",")
	f.Service, f.Operation, _ = strings.Cut(parts[0], ":")
	if f.Service == "" || f.Operation == "" {
		return f, errors.New("it must begin with SERVICE:OPERATION")
	}
	seen := map[string]bool{}
	for _, part := range parts[1:] {
		name, _, _ := strings.Cut(part, "=")
		if seen[name] {
			return f, fmt.Errorf("%s is given twice", name)
		}
		seen[name] = true
		if err := f.set(part); err != nil {
			return f, err
		}
	}
	switch {
	case f.Effect == DelayOnly && f.Delay == 0:
		return f, errors.New("it has no effect")
	case seen["status"] && !seen["error"]:
		return f, errors.New("status= needs error=")
	case f.Message != "" && f.Effect != Fail:
		return f, errors.New("message= needs error= or 500")
	}
	return f, nil
}

func (f *Fault) set(part string) (err error) {
	effect := func(e Effect) error {
		if f.Effect != DelayOnly {
			return fmt.Errorf("%s is a second effect", part)
		}
		f.Effect = e
		return nil
	}
	switch part {
	case "throttle":
		return effect(Throttle)
	case "reset":
		return effect(ResetBefore)
	case "reset-after":
		return effect(ResetAfter)
	case "500":
		f.Code, f.Status = "InternalFailure", http.StatusInternalServerError
		return effect(Fail)
	}
	switch name, value, _ := strings.Cut(part, "="); name {
	case "error":
		f.Code = value
		if !regexp.MustCompile(`^[\w.-]{1,128}$`).MatchString(value) {
			return errors.New("error= takes a code such as AccessDenied")
		}
		return effect(Fail)
	case "status":
		if f.Status, err = strconv.Atoi(value); err != nil || f.Status < 400 || f.Status > 599 {
			return errors.New("status= takes a number from 400 to 599")
		}
	case "delay":
		if f.Delay, err = time.ParseDuration(value); err != nil || f.Delay <= 0 {
			return errors.New("delay= takes a duration such as 250ms")
		}
	case "p":
		f.Probability, err = strconv.ParseFloat(value, 64)
		if inRange := f.Probability > 0 && f.Probability <= 1; err != nil || !inRange {
			return errors.New("p= takes a chance above 0 and up to 1")
		}
	case "first":
		if f.First, err = strconv.Atoi(value); err != nil || f.First < 1 {
			return errors.New("first= takes a count of 1 or more")
		}
	default:
		return fmt.Errorf("%q is unknown", part)
	}
	return nil
}
