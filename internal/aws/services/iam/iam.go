// Package iam holds the native types of IAM.
package iam

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"berth/internal/aws/native"
	"berth/internal/aws/retry"
	"berth/internal/aws/same"
	"berth/internal/aws/sdk"
)

// Client is the SDK client for a call.
//
//berth:endpoints iam
func Client(c *native.Call) *iam.Client { return sdk.IAM(c) }

// Role is what a run touches when it changes a role or its policies. It takes a name or an ARN.
func Role(role string) native.Thing { return native.Thing{Kind: "role", Name: same.Name(role).Short()} }

// Profile is what a run touches when it changes an instance profile. It takes a name or an ARN.
func Profile(profile string) native.Thing {
	return native.Thing{Kind: "instance profile", Name: same.Name(profile).Short()}
}

func managedPolicy(arn string) native.Thing { return native.Thing{Kind: "policy", Name: arn} }

const (
	notFound = "NoSuchEntity"
	// propagation bounds how long IAM takes to agree with itself.
	propagation = 2 * time.Minute
)

// writeRules are for a write that names the things. One that is missing is only worth waiting for if this run made it.
func writeRules(c *native.Call, things ...native.Thing) []retry.Rule {
	rules := []retry.Rule{{Code: "ConcurrentModification", Because: "another change in IAM is under way", For: propagation}}
	for _, thing := range things {
		if c.Touched(thing) {
			// IAM's message names what it misses.
			rules = append(rules, retry.Rule{
				Code: notFound, Contains: thing.Name + " ", Because: "IAM does not show the new " + thing.Kind + " yet", For: 30 * time.Second,
			})
		}
	}
	return rules
}

// write makes a call whose answer holds nothing of use.
func write[In, Out any](c *native.Call, call func(context.Context, In, ...func(*iam.Options)) (Out, error), in In, about ...native.Thing) error {
	return retry.Send(c, call, in, writeRules(c, about...)...)
}

// undo is write for a removal, which has succeeded if the thing is not there.
func undo[In, Out any](c *native.Call, call func(context.Context, In, ...func(*iam.Options)) (Out, error), in In) error {
	return retry.Ignore(write(c, call, in), notFound)
}

// stillInUse covers the moment in which IAM has not yet noticed that the last user is gone.
var stillInUse = retry.Rule{Code: "DeleteConflict", Because: "IAM still sees it in use", For: 20 * time.Second}

// decoded undoes the percent-encoding of a document that IAM returns.
func decoded(document *string) same.Policy {
	// An encoded document cannot start with a brace, and a plain one may hold a percent sign.
	text, err := url.QueryUnescape(aws.ToString(document))
	if err != nil || strings.HasPrefix(aws.ToString(document), "{") {
		return same.Policy(aws.ToString(document))
	}
	return same.Policy(text)
}

// reconcile removes what is only in before, and then adds what is only in after.
func reconcile[T comparable](before, after []T, remove, add func(T) error) error {
	for _, item := range before {
		if !slices.Contains(after, item) {
			if err := remove(item); err != nil {
				return err
			}
		}
	}
	for _, item := range after {
		if !slices.Contains(before, item) {
			if err := add(item); err != nil {
				return err
			}
		}
	}
	return nil
}

// planID plans the id of a new object whose id is its name, so that what refers to it is known at plan time.
func planID(d *native.Diff, object *native.Global, id string) {
	if object.ID == "" && id != "" {
		object.ID = id
		d.Set("id")
	}
}

// name is the name of something in IAM.
type name string

var nameSyntax = regexp.MustCompile(`^[\w+=,.@-]+$`)

// Check implements model.Checker.
func (name) Check(text string) error {
	switch {
	case same.IsARN(text):
		return errors.New("it must be a name, not an ARN. Refer to the name attribute")
	case !nameSyntax.MatchString(text):
		return errors.New("a name in IAM holds only letters, digits and _+=,.@-")
	}
	return nil
}

// reference is the name of another object, in which IAM ignores case.
type reference string

// Check implements model.Checker.
func (reference) Check(text string) error { return name("").Check(text) }

// Same implements model.Comparer.
func (reference) Same(a, b string) bool { return strings.EqualFold(a, b) }

// policyARN is the ARN of a managed policy.
type policyARN string

// Check implements model.Checker.
func (policyARN) Check(text string) error {
	if !same.IsARN(text) || !strings.Contains(text, ":policy/") {
		return errors.New("it must be the ARN of a managed policy")
	}
	return nil
}

func nameFor(c *native.Call, own, prefix name) name { return name(c.Name(string(own), string(prefix))) }

func (n name) prefix() name { return name(native.PrefixOf(string(n))) }
