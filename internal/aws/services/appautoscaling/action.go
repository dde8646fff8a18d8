package appautoscaling

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

type action struct {
	native.Regional
	scaled
	ARN       string     `tf:"arn,output" api:"ScheduledActionARN"`
	Name      string     `tf:"name,required,replace" api:"ScheduledActionName"`
	Schedule  string     `tf:"schedule,required"`
	Timezone  string     `tf:"timezone" default:"UTC"`
	StartTime model.Time `tf:"start_time"`
	EndTime   model.Time `tf:"end_time"`
	Capacity  *struct {
		MinCapacity model.Whole `tf:"min_capacity"`
		MaxCapacity model.Whole `tf:"max_capacity"`
	} `tf:"scalable_target_action,required,presence" api:"ScalableTargetAction"`
}

var actionResource = native.Resource[action]{
	Name:   "aws_appautoscaling_scheduled_action",
	Shapes: []any{scaling.PutScheduledActionInput{}, types.ScheduledAction{}},
	Find:   func(_ *native.Call, a *action) (string, error) { return a.importID(a.Name), nil },
	Create: putAction,
	Update: func(c *native.Call, _, a *action) error { return putAction(c, a) },

	Read: func(c *native.Call, a *action) error {
		found, err := actions.Get(c, a.scope(), a.Name)
		if err == nil {
			model.FromAPI(a, &found)
		}
		return err
	},

	Delete: func(c *native.Call, a *action) error {
		_, err := retry.Call(c, Client(c).DeleteScheduledAction, model.ToAPI[scaling.DeleteScheduledActionInput](a), busy)
		return native.GoneIf(err, notFound)
	},

	Import: func(_ *native.Call, a *action) (err error) {
		a.Name, err = a.parse(a.ID, true)
		a.ID = a.id()
		return err
	},
}

func (a *action) id() string { return a.Name + "-" + string(a.ServiceNamespace) + "-" + a.ResourceID }

func putAction(c *native.Call, a *action) error {
	a.ID = a.id()
	_, err := retry.Call(c, Client(c).PutScheduledAction, model.ToAPI[scaling.PutScheduledActionInput](a), a.childRules(c)...)
	return err
}

var actions = &native.Batch[types.ScheduledAction]{Max: 50, Fetch: func(c *native.Call, scope string, names []string) (map[string]types.ScheduledAction, error) {
	in := model.ToAPI[scaling.DescribeScheduledActionsInput](new(unscope(scope)))
	in.ScheduledActionNames = names
	found := map[string]types.ScheduledAction{}
	for pages := native.Pages(Client(c).DescribeScheduledActions, in); pages.HasMorePages(); {
		page, err := pages.NextPage(c)
		if err != nil {
			return nil, err
		}
		for _, a := range page.ScheduledActions {
			found[aws.ToString(a.ScheduledActionName)] = a
		}
	}
	return found, nil
}}
