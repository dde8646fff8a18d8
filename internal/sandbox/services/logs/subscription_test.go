package logs_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

func TestASubscriptionNeedsAFunctionThatAdmitsIt(t *testing.T) {
	ctx, name := t.Context(), new("app")
	client := cloudwatchlogs.NewFromConfig(sandboxtest.Start(t, sandbox.Options{}).Config)
	if _, err := client.CreateLogGroup(ctx, &cloudwatchlogs.CreateLogGroupInput{LogGroupName: name}); err != nil {
		t.Fatal(err)
	}
	_, err := client.PutSubscriptionFilter(ctx, &cloudwatchlogs.PutSubscriptionFilterInput{
		LogGroupName: name, FilterName: name, FilterPattern: new(""), DestinationArn: new("arn:aws:lambda:us-west-2:123456789012:function:ship"),
	})
	sandboxtest.WantError(t, err, "InvalidParameterException", "permission to execute your function")
}
