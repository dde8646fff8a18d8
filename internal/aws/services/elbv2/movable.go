package elbv2

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/attr"
	"berth/internal/provider/relate"
)

// forwarding makes a list of actions movable, since a deployment may shift its traffic between target groups.
func forwarding(argument string) []relate.Movable {
	return []relate.Movable{{Argument: argument, Split: splitForward, Join: joinForward, Guarded: true}}
}

func isForward(action attr.Value) bool { return action.Get("type").Text() == "forward" }

// ForwardWeights gives the weight of each target group that some actions forward to, however they spell it.
func ForwardWeights(actions cty.Value) map[string]int64 {
	weights := map[string]int64{}
	for _, action := range (attr.Value{Value: actions}).Each() {
		if !isForward(action) {
			continue
		}
		for _, targetGroup := range action.All("forward", "target_group") {
			weight, set := targetGroup.Get("weight").Int()
			if !set {
				weight = 1
			}
			weights[targetGroup.Get("arn").Text()] = weight
		}
		if arn := action.Get("target_group_arn").Text(); len(weights) == 0 && arn != "" {
			weights[arn] = 1
		}
	}
	return weights
}

// splitForward has one part: where the traffic goes. All else in the actions is the configuration's.
func splitForward(actions cty.Value) relate.Parts {
	weights := ForwardWeights(actions)
	if len(weights) == 0 {
		return relate.Parts{}
	}
	return relate.Parts{"forward": fmt.Sprint(weights)} // A map prints in the order of its keys.
}

func joinForward(written, live cty.Value, _ []string) cty.Value {
	liveActions, actions := (attr.Value{Value: live}).Each(), written.AsValueSlice()
	source := liveActions[slices.IndexFunc(liveActions, isForward)]
	for i, action := range actions {
		if !isForward(attr.Value{Value: action}) {
			continue
		}
		attrs := action.AsValueMap()
		own, blockType := (attr.Value{Value: action}).All("forward"), attrs["forward"].Type().ElementType()
		if groups := source.Get("forward", "target_group"); len(groups.Each()) == 0 {
			attrs["target_group_arn"], attrs["forward"] = source.GetAttr("target_group_arn"), cty.ListValEmpty(blockType)
		} else {
			forward := attr.Blank(blockType)
			if len(own) > 0 {
				forward = own[0].AsValueMap()
			}
			forward["target_group"] = groups.Value
			attrs["target_group_arn"], attrs["forward"] = cty.NullVal(cty.String), cty.ListVal([]cty.Value{cty.ObjectVal(forward)})
		}
		actions[i] = cty.ObjectVal(attrs)
	}
	if len(actions) == 0 {
		return written
	}
	return cty.ListVal(actions)
}
