package logs_test

import (
	"maps"
	"testing"

	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

func TestTaggingAGroupByItsName(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{})
	for _, call := range [][2]string{
		{"CreateLogGroup", `{"LogGroupName": "web", "Tags": {"old": "1"}}`},
		{"TagLogGroup", `{"LogGroupName": "web", "Tags": {"new": "2"}}`},
		{"UntagLogGroup", `{"LogGroupName": "web", "Tags": ["old"]}`},
	} {
		if _, err := s.Invoke("", "logs", call[0], []byte(call[1])); err != nil {
			t.Fatal(err)
		}
	}
	//nolint:staticcheck // Older providers call it.
	out, err := logs.NewFromConfig(s.Config).ListTagsLogGroup(t.Context(), &logs.ListTagsLogGroupInput{LogGroupName: new("web")})
	if err != nil || !maps.Equal(out.Tags, map[string]string{"new": "2"}) {
		t.Errorf("got %v, %v", out, err)
	}
}
