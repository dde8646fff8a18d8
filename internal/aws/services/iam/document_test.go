package iam

import (
	"fmt"
	"strings"
	"testing"

	"berth/internal/aws/same"
)

// The ids are those that the official provider, 6.46.0, gives the same blocks. Each is a checksum of the JSON.
func TestRepeatedBlocksMergeInTheOfficialOrder(t *testing.T) {
	for i, want := range []string{"748243747", "770661534", "779445337", "3336571328", "1120129872", "4109018899",
		"5731162", "1096412055", "657061579", "643817846", "2468176770", "1809179664"} {
		s := &documentSource{Version: "2012-10-17", Statements: []statementBlock{{
			Effect:  "Allow",
			Actions: []string{"sts:AssumeRole"},
			Principals: []principalBlock{
				{"Service", []string{fmt.Sprintf("a%d.amazonaws.com", i)}}, {"Service", []string{"b.amazonaws.com", fmt.Sprint("c", i)}}, {"Service", []string{"z"}},
			},
			Conditions: []conditionBlock{
				{"StringEquals", "k", []string{fmt.Sprint("v", i), "a"}}, {"StringEquals", "k", []string{"w"}}, {"StringEquals", "k", []string{"x", ""}},
			},
		}}}
		if err := DocumentData.Read(nil, s); err != nil || s.ID != want {
			t.Errorf("document %d has the id %s, want %s (error %v):\n%s", i, s.ID, want, err, s.MinifiedJSON)
		}
	}
}

func TestBadDocumentsAreRefused(t *testing.T) {
	for want, s := range map[string]*documentSource{
		`Sid "A" occurs twice in the statement blocks`:    {Statements: []statementBlock{{Sid: "A"}, {Sid: "A"}}},
		`Sid "A" occurs twice in source_policy_documents`: {Sources: []same.JSON{`{"Statement":{"Sid":"A"}}`, `{"Statement":[{"Sid":"A"}]}`}},
		"need version 2012-10-17":                         {Version: "2008-10-17", Statements: []statementBlock{{Resources: []string{"&{aws:username}"}}}},
		"override_policy_documents[1] is not a policy":    {Overrides: []same.JSON{`{}`, `[1]`}},
		`a principal is "*"`:                              {Sources: []same.JSON{`{"Statement":{"Principal":"someone"}}`}},
	} {
		if err := DocumentData.Read(nil, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAConditionThatIsNoStringIsKept(t *testing.T) {
	s := &documentSource{Sources: []same.JSON{`{"Statement":{"Condition":{"NumericLessThan":{"age":60},"Bool":{"tls":[true]}}}}`}}
	want := `{"Statement":[{"Condition":{"Bool":{"tls":"true"},"NumericLessThan":{"age":"60"}}}]}`
	if err := DocumentData.Read(nil, s); err != nil || s.MinifiedJSON != want {
		t.Errorf("got %s (error %v), want %s", s.MinifiedJSON, err, want)
	}
}
