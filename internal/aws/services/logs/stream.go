package logs

import (
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"berth/internal/aws/kind"
	"berth/internal/aws/model"
	"berth/internal/aws/native"
)

type stream struct {
	native.Regional
	ARN          string `tf:"arn,output"`
	Name         string `tf:"name,required,replace" api:"LogStreamName"`
	LogGroupName string `tf:"log_group_name,required,replace"`
}

var StreamResource = native.Resource[stream]{
	Name:     "aws_cloudwatch_log_stream",
	Recovery: native.ByName,
	Identity: native.UniqueInRegion("log stream", "log_group_name", "name"),
	Refs:     kind.Refs{{To: kind.LogGroup, Path: "log_group_name", CreatedAfter: true, DeletedWith: true}},
	Find:     func(_ *native.Call, s *stream) (string, error) { return s.LogGroupName + ":" + s.Name, nil },

	Create: func(c *native.Call, s *stream) error {
		s.ID = s.Name
		_, err := Client(c).CreateLogStream(c, model.ToAPI[logs.CreateLogStreamInput](s))
		return err
	},

	Read: func(c *native.Call, s *stream) error {
		// Streams come sorted by name, so an exact match is the first with its prefix.
		in := &logs.DescribeLogStreamsInput{LogGroupName: &s.LogGroupName, LogStreamNamePrefix: &s.ID, Limit: aws.Int32(1)}
		out, err := Client(c).DescribeLogStreams(c, in)
		if err != nil {
			return native.GoneIf(err, notFound)
		}
		if len(out.LogStreams) == 0 || aws.ToString(out.LogStreams[0].LogStreamName) != s.ID {
			return native.ErrGone
		}
		model.FromAPI(s, &out.LogStreams[0])
		return nil
	},

	Delete: func(c *native.Call, s *stream) error {
		_, err := Client(c).DeleteLogStream(c, model.ToAPI[logs.DeleteLogStreamInput](s))
		return native.GoneIf(err, notFound)
	},

	Import: func(_ *native.Call, s *stream) error {
		var ok bool
		if s.LogGroupName, s.ID, ok = strings.Cut(s.ID, ":"); !ok {
			return errors.New("the id must be GROUP:STREAM")
		}
		return nil
	},
}
