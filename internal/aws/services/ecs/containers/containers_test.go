package containers

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestProblemsNameContainerFieldAndFix(t *testing.T) {
	for text, want := range map[string]string{
		`[{"name":"web","environment":[{"name":"PIN","value":4711}]}]`: `In container "web", environment["PIN"].value must be a string, ` +
			`not a number. Put it in quotes`,
		`[{"name":"web","portMappings":[{"containerPort":"4711"}]}]`: `In container "web", portMappings[0].containerPort must be a number, ` +
			`not a string. Remove the quotes`,
		`[{"name":"web","environment":{"PIN":"4711"}}]`:                 `environment must be a list, not an object. Write each variable as`,
		`[{"name":"web","essential":"true"}]`:                           `essential must be true or false, not a string`,
		`[{"name":"web","memory":4711.5}]`:                              `memory must be a whole number`,
		`[{"name":"web","memory":4711e99}]`:                             `memory must be a whole number`,
		`[{"name":"web","command":"run 4711"}]`:                         `command must be a list, not a string`,
		`[{"name":"web","logConfiguration":{"options":{"size":4711}}}]`: `logConfiguration.options["size"] must be a string`,
		`[4711]`:         `Container [0] must be an object, not a number`,
		`{"name":"web"}`: `Put [ and ] around it`,
		`{"family":"web","containerDefinitions":[]}`: `Give only the list`,
		`"[]"`:                     `Do not call jsonencode`,
		"[{\n\"name\":\"web\",}]":  `on its line 2`,
		``:                         `not JSON`,
		strings.Repeat("[", 20000): `not JSON`,
		`[{"name":"web","image":"` + strings.Repeat("x", maxText) + `"}]`: `64 KiB`,
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "4711") {
			t.Errorf("%.60s gives %v, want %q and no value", text, err, want)
		}
	}
}

func TestAnUnknownKeyIsHarmlessAndNamed(t *testing.T) {
	text := `[{"name":"web","enviroment":[]}]` //nolint:misspell // The slip is the point.
	problems := Check(text)
	if _, err := Parse(text); err != nil || len(problems) != 1 || !problems[0].Harmless || !strings.Contains(problems[0].Error(), `"environment"`) {
		t.Errorf("got %v and the error %v", problems, err)
	}
}

const sample = `[null, {"Name":"web","image":"web:1","essential":true,"cpu":0,"secrets":[{"name":"KEY","valueFrom":"key"}],
	"environment":[{"name":"B","value":"old"},{"name":"A","value":""},{"name":"B","value":"2"},{}],
	"portMappings":[{"containerPort":80,"hostPort":80,"protocol":"TCP"}],"ulimits":[{"name":"core","softLimit":0,"hardLimit":0}],
	"resourceRequirements":[{"type":"GPU","sharingStrategy":{"nvidiaMps":{"memory":1}}}]}]`

func TestCanonicalForm(t *testing.T) {
	definitions, err := Parse(sample)
	if err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(definitions.Canonical("awsvpc"))
	want := `{"web":{"environment":{"A":"","B":"2"},"image":"web:1","portMappings":[{"containerPort":80}],` +
		`"resourceRequirements":[{"sharingStrategy":{"nvidiaMps":{"memory":1}},"type":"GPU"}],"secrets":{"KEY":"key"},` +
		`"ulimits":[{"hardLimit":0,"name":"core","softLimit":0}]}}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if !Equivalent(sample, definitions.JSON(), "") {
		t.Errorf("writing changed the meaning: %s", definitions.JSON())
	}
}

func TestAHostPortIsImpliedOnlyWhereContainersShareAnAddress(t *testing.T) {
	fixed, open := `[{"name":"a","portMappings":[{"containerPort":80,"hostPort":80}]}]`, `[{"name":"a","portMappings":[{"containerPort":80}]}]`
	if !Equivalent(fixed, open, "host") || Equivalent(fixed, open, "bridge") || Equivalent(fixed, open, "") {
		t.Error("a fixed host port must differ from a dynamic one under bridge, and only there")
	}
}
