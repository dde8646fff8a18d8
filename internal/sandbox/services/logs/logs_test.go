package logs_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

func TestEvents(t *testing.T) {
	var clock sandboxtest.Clock
	client, ctx, group := logs.NewFromConfig(sandboxtest.Start(t, sandbox.Options{Now: clock.Now}).Config), t.Context(), new("web")
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	put := func(stream string, at int64, message string) {
		must(client.PutLogEvents(ctx, &logs.PutLogEventsInput{
			LogGroupName: group, LogStreamName: &stream, LogEvents: []types.InputLogEvent{{Timestamp: new(clock.Now().UnixMilli() + at), Message: &message}},
		}))
	}
	must(client.CreateLogGroup(ctx, &logs.CreateLogGroupInput{LogGroupName: group}))
	_, err := client.CreateLogGroup(ctx, &logs.CreateLogGroupInput{LogGroupName: group})
	sandboxtest.WantError(t, err, "ResourceAlreadyExistsException", "log group already exists")
	_, err = client.PutRetentionPolicy(ctx, &logs.PutRetentionPolicyInput{LogGroupName: group, RetentionInDays: aws.Int32(2)})
	sandboxtest.WantError(t, err, "InvalidParameterException", "retention")
	for _, stream := range []string{"a", "b"} {
		must(client.CreateLogStream(ctx, &logs.CreateLogStreamInput{LogGroupName: group, LogStreamName: &stream}))
	}
	put("a", 3, "three ERROR")
	put("b", 2, "two ERROR")
	put("a", 1, "one")

	get := func(token *string, want string) *logs.GetLogEventsOutput {
		t.Helper()
		out, err := client.GetLogEvents(ctx, &logs.GetLogEventsInput{LogGroupName: group, LogStreamName: new("a"), Limit: aws.Int32(1), NextToken: token})
		must(out, err)
		if len(out.Events) != min(len(want), 1) || want != "" && *out.Events[0].Message != want {
			t.Fatalf("got %d events, want %q", len(out.Events), want)
		}
		return out
	}
	tail := get(nil, "three ERROR")
	get(tail.NextBackwardToken, "one")
	if end := get(tail.NextForwardToken, ""); *end.NextForwardToken != *tail.NextForwardToken {
		t.Error("the end of the stream must give the same token again")
	}
	put("a", 4, "four")
	get(tail.NextForwardToken, "four")

	for pattern, want := range map[string]string{
		"": "one,two ERROR,three ERROR,four", "ERROR -two": "three ERROR", "?one ?four": "one,four", `"two E"`: "two ERROR",
	} {
		var messages []string
		for pages := logs.NewFilterLogEventsPaginator(client,
			&logs.FilterLogEventsInput{LogGroupName: group, FilterPattern: &pattern, Limit: aws.Int32(3)}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			must(page, err)
			for _, event := range page.Events {
				messages = append(messages, *event.Message)
			}
		}
		if got := strings.Join(messages, ","); got != want {
			t.Errorf("the pattern %q gives %q, want %q", pattern, got, want)
		}
	}
}
