package addr

import (
	"slices"
	"strings"
	"testing"
)

func TestAddressesReadBackAsWritten(t *testing.T) {
	for _, text := range []string{
		`aws_vpc.main`,
		`data.aws_region.here[3]`,
		`module.a["x y"].module.b[0].aws_vpc.main["say \"hi\"\n$${no} é"]`,
		`aws_vpc.main[" (deposed object 1)"] (deposed object 00ff00ff)`,
	} {
		var object Object
		if err := object.UnmarshalText([]byte(text)); err != nil || object.String() != text {
			t.Errorf("%s read back as %s, %v", text, object, err)
		}
	}
}

func TestBadAddressesSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		`aws_vpc`:           "needs a type and a name",
		`data.aws_vpc`:      "needs a type and a name",
		`aws_vpc.a.id`:      "nothing may follow",
		`aws_vpc.a[1.5]`:    "whole number",
		`module`:            "name of a module call",
		`module.a`:          "names a module",
		`aws_vpc.a[unterm"`: "not a valid address",
	} {
		if _, err := ParseInstance(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTargetContains(t *testing.T) {
	instance, err := ParseInstance(`module.a["k"].module.b.aws_vpc.main[1]`)
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		`module.a`:                               true,
		`module.a["k"]`:                          true,
		`module.a["j"]`:                          false,
		`module.a.module.b`:                      false,
		`module.a["k"].module.b.aws_vpc.main`:    true,
		`module.a["k"].module.b.aws_vpc.main[0]`: false,
		`aws_vpc.main`:                           false,
	} {
		if target, err := ParseTarget(text); err != nil || target.Contains(instance) != want {
			t.Errorf("%s: want %v (%v)", text, want, err)
		}
	}
	if got := instance.Static().String(); got != "module.a.module.b.aws_vpc.main" {
		t.Errorf("static address is %s", got)
	}
}

func TestInstancesSortByNumberNotText(t *testing.T) {
	want := []string{`data.z.z`, `a.a[2]`, `a.a[10]`, `module.m[2].a.a`, `module.m[10].a.a`, `module.a.module.a.a.a`}
	var instances []Instance
	for _, text := range slices.Backward(want) {
		instance, _ := ParseInstance(text)
		instances = append(instances, instance)
	}
	slices.SortFunc(instances, Instance.Compare)
	for i, instance := range instances {
		if instance.String() != want[i] {
			t.Errorf("position %d holds %s, want %s", i, instance, want[i])
		}
	}
}

func TestBothRegistriesNameOneProvider(t *testing.T) {
	for text, wantRegistry := range map[string]string{
		`provider["registry.terraform.io/hashicorp/aws"].east`: TerraformRegistry,
		`provider["registry.opentofu.org/hashicorp/aws"].east`: OpenTofuRegistry,
		`provider.aws.east`: "",
	} {
		config, registry, err := ParseProviderConfig(text)
		if err != nil || config != (ProviderConfig{Provider: AWS, Alias: "east"}) || registry != wantRegistry {
			t.Errorf("%s: got %v, %q, %v", text, config, registry, err)
		}
	}
	if provider, _, _ := ParseProvider("terraform.io/builtin/terraform"); provider != Builtin {
		t.Errorf("got %v", provider)
	}
}
