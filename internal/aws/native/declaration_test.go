package native

import "testing"

func TestAResourceBuildsOnlyWithARecoveryThatItCanCarryOut(t *testing.T) {
	find := func(*Call, *Global) (string, error) { return "", nil }
	for name, test := range map[string]struct {
		resource Resource[Global]
		builds   bool
	}{
		"left out":            {Resource[Global]{}, false},
		"left out, with Find": {Resource[Global]{Find: find}, false},
		"by name":             {Resource[Global]{Recovery: ByName, Find: find}, true},
		"by name, no Find":    {Resource[Global]{Recovery: ByName}, false},
		"by tag, only Find":   {Resource[Global]{Recovery: ByTag, Find: find}, false},
		"repeatable":          {Resource[Global]{Recovery: Repeatable}, true},
	} {
		if err := guard(func() error { test.resource.Build(); return nil }); (err == nil) != test.builds {
			t.Errorf("%s: Build gives %v", name, err)
		}
	}
}
