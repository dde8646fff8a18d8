package format3

import (
	"fmt"
	"strings"
	"testing"
)

func oldFile(root, child string) []byte {
	return fmt.Appendf(nil, `{"version":3,"modules":[{"path":["root"],"resources":{%s}},{"path":["root","net"],"resources":{%s}}]}`, root, child)
}

func TestOldObjects(t *testing.T) {
	s, err := Decode(oldFile(`
		"aws_a.x":   {"depends_on":["aws_b.y.*","local.z"], "primary":{"id":"1","meta":{"schema_version":"2","wait":{"create":5}}}},
		"aws_a.x.1": {"primary":{"id":"2"}},
		"aws_a.failed": {"primary":{"id":""}},
		"aws_b.y":   {"depends_on":["module.net.id"], "provider":"provider.aws.east", "primary":null, "deposed":[{"id":"3"}]}`,
		`"aws_c.z": {"provider":"aws.west", "primary":{"id":"4"}}`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, at := range s.Addresses() {
		o := s.Objects[at]
		got = append(got, fmt.Sprint(at.Instance, "|", at.Deposed, "|", o.ID(), "|", o.Version, "|", string(o.Private), "|",
			o.Provider.Module, o.Provider.Alias, "|", o.Dependencies))
	}
	want := `aws_a.x[0]||1|2|{"wait":{"create":5}}||[aws_b.y module.net.aws_c.z]
aws_a.x[1]||2|0|||[aws_b.y module.net.aws_c.z]
aws_b.y|00000001|3|0||east|[module.net.aws_c.z]
module.net.aws_c.z||4|0||module.netwest|[]`
	if strings.Join(got, "\n") != want || s.Format != 3 {
		t.Errorf("format %d with\n%s\nwant\n%s", s.Format, strings.Join(got, "\n"), want)
	}
}

func TestOldObjectThatCannotBeKept(t *testing.T) {
	for resources, want := range map[string]string{
		`"aws_a.-st": {"primary":{"id":"1"}}`:                                    `"aws_a.-st" in the root module`,
		`"aws_a.x": {"primary":{"id":"1"}}, "aws_a.x.0": {"primary":{"id":"2"}}`: "aws_a.x[0] twice",
		`"aws_a.x": {"primary":{"id":"1","meta":{"schema_version":"new"}}}`:      "aws_a.x cannot be kept",
		`"aws_a.x": {"provider":"a b","primary":{"id":"1"}}`:                     "aws_a.x cannot be kept",
	} {
		if _, err := Decode(oldFile(resources, "")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", resources, err, want)
		}
	}
}
