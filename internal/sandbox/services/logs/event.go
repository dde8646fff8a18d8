package logs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"

	"berth/internal/sandbox/cloud"
)

// event holds its times in milliseconds, as the API does.
type event struct {
	ID, Time, Ingested int64
	Message            string
}

const maxEvents = 10000

// Write adds lines to a stream, which it creates if need be. Without the group, they are lost.
func Write(c *cloud.Call, groupName, streamName string, at time.Time, lines ...string) {
	g := store.In(c).Groups[groupName]
	if g == nil {
		return
	}
	if g.Streams[streamName] == nil {
		g.Streams[streamName] = &stream{Created: at.UnixMilli()}
	}
	for _, line := range lines {
		g.Streams[streamName].add(c, at.UnixMilli(), line)
	}
}

func (s *stream) add(c *cloud.Call, at int64, message string) {
	store.In(c).Events++
	after, _ := slices.BinarySearchFunc(s.Events, at+1, func(e event, moment int64) int { return cmp.Compare(e.Time, moment) })
	s.Events = slices.Insert(s.Events, after, event{ID: store.In(c).Events, Time: at, Ingested: c.Now.UnixMilli(), Message: message})
}

func putLogEvents(c *cloud.Call, in *logs.PutLogEventsInput) (*logs.PutLogEventsOutput, error) {
	s, err := findStream(c, in.LogGroupName, nil, in.LogStreamName)
	if err := cmp.Or(c.Count("logEvents", len(in.LogEvents), 1, maxEvents), err); err != nil {
		return nil, err
	}
	for i, e := range in.LogEvents {
		if err := cmp.Or(c.Require(e, "Timestamp", "Message"), c.Length("logEvents.member.message", e.Message, 1, 1<<20)); err != nil {
			return nil, err
		}
		if i > 0 && *e.Timestamp < *in.LogEvents[i-1].Timestamp {
			return nil, c.Invalid("Log events in a single PutLogEvents request must be in chronological order.")
		}
	}
	var rejected types.RejectedLogEventsInfo
	for i, e := range in.LogEvents {
		switch age := c.Now.Sub(time.UnixMilli(*e.Timestamp)); {
		case age > 14*24*time.Hour:
			rejected.TooOldLogEventEndIndex = new(int32(i + 1))
		case age < -2*time.Hour:
			rejected.TooNewLogEventStartIndex = cmp.Or(rejected.TooNewLogEventStartIndex, new(int32(i)))
		default:
			s.add(c, *e.Timestamp, *e.Message)
		}
	}
	out := &logs.PutLogEventsOutput{NextSequenceToken: new(c.Digits(56))}
	if rejected.TooOldLogEventEndIndex != nil || rejected.TooNewLogEventStartIndex != nil {
		out.RejectedLogEventsInfo = &rejected
	}
	return out, nil
}

// getLogEvents always gives tokens. At the end of the stream, the forward one is the one it was given.
func getLogEvents(c *cloud.Call, in *logs.GetLogEventsInput) (*logs.GetLogEventsOutput, error) {
	s, err := findStream(c, in.LogGroupName, in.LogGroupIdentifier, in.LogStreamName)
	if err := cmp.Or(c.Range("limit", in.Limit, 1, maxEvents), err); err != nil {
		return nil, err
	}
	events := slices.DeleteFunc(slices.Clone(s.Events), func(e event) bool {
		return e.Time < aws.ToInt64(in.StartTime) || in.EndTime != nil && e.Time >= *in.EndTime
	})
	forward, at := aws.ToBool(in.StartFromHead), len(events)
	if forward {
		at = 0
	}
	if in.NextToken != nil {
		direction, place, _ := strings.Cut(*in.NextToken, "/")
		if at, err = strconv.Atoi(place); err != nil || at < 0 || direction != "f" && direction != "b" {
			return nil, c.Invalid("The specified nextToken is invalid.")
		}
		forward, at = direction == "f", min(at, len(events))
	}
	limit := cmp.Or(int(aws.ToInt32(in.Limit)), maxEvents)
	from, to := max(at-limit, 0), at
	if forward {
		from, to = at, min(at+limit, len(events))
	}
	out := &logs.GetLogEventsOutput{
		Events: []types.OutputLogEvent{}, NextBackwardToken: new(fmt.Sprintf("b/%056d", from)), NextForwardToken: new(fmt.Sprintf("f/%056d", to)),
	}
	for _, e := range events[from:to] {
		out.Events = append(out.Events, types.OutputLogEvent{Timestamp: &e.Time, IngestionTime: &e.Ingested, Message: &e.Message})
	}
	return out, nil
}

func filterLogEvents(c *cloud.Call, in *logs.FilterLogEventsInput) (*logs.FilterLogEventsOutput, error) {
	g, err := findGroup(c, in.LogGroupName, in.LogGroupIdentifier)
	matches, patternErr := parseFilter(c, aws.ToString(in.FilterPattern))
	if err := cmp.Or(c.Count("logStreamNames", len(in.LogStreamNames), 0, 100), err, patternErr); err != nil {
		return nil, err
	}
	if in.LogStreamNames != nil && in.LogStreamNamePrefix != nil {
		return nil, c.Invalid("logStreamNames and logStreamNamePrefix are mutually exclusive parameters.")
	}
	var found []types.FilteredLogEvent
	for name, s := range g.Streams {
		if !strings.HasPrefix(name, aws.ToString(in.LogStreamNamePrefix)) || in.LogStreamNames != nil && !slices.Contains(in.LogStreamNames, name) {
			continue
		}
		for _, e := range s.Events {
			if e.Time >= aws.ToInt64(in.StartTime) && (in.EndTime == nil || e.Time <= *in.EndTime) && matches(e.Message) {
				found = append(found, types.FilteredLogEvent{
					EventId: new(fmt.Sprintf("%020d%036d", e.Time, e.ID)), LogStreamName: &name,
					Timestamp: &e.Time, IngestionTime: &e.Ingested, Message: &e.Message,
				})
			}
		}
	}
	slices.SortFunc(found, func(a, b types.FilteredLogEvent) int { return cmp.Compare(*a.EventId, *b.EventId) })
	if in.StartFromHead != nil && !*in.StartFromHead {
		slices.Reverse(found)
	}
	found, next, err := cloud.Page(c, cloud.Paging{Default: maxEvents, Max: maxEvents}, found,
		func(e types.FilteredLogEvent) string { return *e.EventId }, in.NextToken, in.Limit)
	return &logs.FilterLogEventsOutput{Events: found, NextToken: next, SearchedLogStreams: []types.SearchedLogStream{}}, err
}

var filterTerm = regexp.MustCompile(`([-?]?)(?:"([^"]*)"|(\S+))`)

// parseFilter reads a pattern of terms: all plain ones must occur, none after "-", and, if it has
// only terms after "?", one of those.
func parseFilter(c *cloud.Call, pattern string) (func(message string) bool, error) {
	if pattern = strings.TrimSpace(pattern); strings.IndexAny(pattern, "{[%") == 0 {
		return nil, c.Lacks("JSON, space-delimited and regular-expression filter patterns")
	}
	terms := map[string][]string{}
	for _, match := range filterTerm.FindAllStringSubmatch(pattern, -1) {
		terms[match[1]] = append(terms[match[1]], match[2]+match[3])
	}
	return func(message string) bool {
		has := func(term string) bool { return strings.Contains(message, term) }
		if len(terms) == 1 && terms["?"] != nil {
			return slices.ContainsFunc(terms["?"], has)
		}
		return !slices.ContainsFunc(terms["-"], has) && !slices.ContainsFunc(terms[""], func(term string) bool { return !has(term) })
	}, nil
}
