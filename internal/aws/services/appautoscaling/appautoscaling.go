// Package appautoscaling holds the native types of Application Auto Scaling.
package appautoscaling

import (
	"fmt"
	"strings"
	"time"

	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"berth/internal/aws/native"
	"berth/internal/aws/retry"
	"berth/internal/aws/sdk"
)

// Client is the SDK client for a call.
//
//berth:endpoints appautoscaling applicationautoscaling
func Client(c *native.Call) *scaling.Client { return sdk.AppAutoScaling(c) }

const notFound = "ObjectNotFoundException"

// scaled names what is scaled. All three types embed it.
type scaled struct {
	ServiceNamespace  types.ServiceNamespace  `tf:"service_namespace,required,replace"`
	ResourceID        string                  `tf:"resource_id,required,replace"`
	ScalableDimension types.ScalableDimension `tf:"scalable_dimension,required,replace"`
}

// importID is empty while a part is unknown.
func (s scaled) importID(name ...string) string {
	parts := append([]string{string(s.ServiceNamespace), s.ResourceID, string(s.ScalableDimension)}, name...)
	for _, part := range parts {
		if part == "" {
			return ""
		}
	}
	return strings.Join(parts, "/")
}

// parse reads an import id, and gives the name that follows the dimension. The resource id and the
// name may both hold slashes, so the dimension is found by its start, which is the namespace and a colon.
func (s *scaled) parse(id string, named bool) (name string, err error) {
	namespace, rest, _ := strings.Cut(id, "/")
	resourceID, rest, found := strings.Cut(rest, "/"+namespace+":")
	dimension, name, _ := strings.Cut(rest, "/")
	if !found || resourceID == "" || named != (name != "") {
		form := "NAMESPACE/RESOURCE_ID/DIMENSION"
		if named {
			form += "/NAME"
		}
		return "", fmt.Errorf("the id must be %s, where a service's first three are ecs/service/CLUSTER/SERVICE/ecs:service:DesiredCount", form)
	}
	*s = scaled{types.ServiceNamespace(namespace), resourceID, types.ScalableDimension(namespace + ":" + dimension)}
	return name, nil
}

func (s scaled) thing() native.Thing {
	return native.Thing{Kind: "scalable target", Name: s.importID()}
}

var busy = retry.Rule{Code: "ConcurrentUpdateException", Because: "another change to the scalable target is under way", For: 2 * time.Minute}

// childRules are for putting a policy or an action on a target.
func (s scaled) childRules(c *native.Call) []retry.Rule {
	patience := 15 * time.Second // The target may be from a run that has only just ended.
	if c.Touched(s.thing()) {
		patience = 2 * time.Minute
	}
	return []retry.Rule{
		busy,
		{Code: notFound, Because: "AWS does not show the scalable target yet", For: patience},
		{Code: "FailedResourceAccessException", Because: "Auto Scaling cannot reach the policy's alarms yet", For: patience},
	}
}

// scope and unscope carry what a batch's ids have in common.
func (s scaled) scope() string {
	return string(s.ServiceNamespace) + " " + string(s.ScalableDimension) + " " + s.ResourceID
}

func unscope(scope string) scaled {
	parts := strings.SplitN(scope, " ", 3)
	return scaled{types.ServiceNamespace(parts[0]), parts[2], types.ScalableDimension(parts[1])}
}
