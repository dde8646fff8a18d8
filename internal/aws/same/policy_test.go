package same

import "testing"

// The library alone holds each of these pairs equal, or panics on it.
func TestPoliciesThatOnlyLookAlike(t *testing.T) {
	for _, pair := range [][2]string{
		{`{"Statement":{"Effect":"Allow","Principal":"*"}}`, `{"Statement":{"Effect":"Allow"}}`},
		{`{"Statement":{"Effect":"Allow","Principal":"*"}}`, `{"Statement":{"Effect":"Allow","Principal":"123456789012"}}`},
		{`{"Statement":{"Effect":"Allow"}}`, `{"Statement":{"Effect":"Allow","Conditions":{"Bool":{"a":"true"}}}}`},
		{`{"Statement":[null]}`, `{"Statement":[{}]}`},
	} {
		if Policy("").Same(pair[0], pair[1]) || Policy("").Same(pair[1], pair[0]) {
			t.Errorf("%s equals %s", pair[0], pair[1])
		}
	}
}

func TestPolicySyntax(t *testing.T) {
	for text, valid := range map[string]bool{"\n{}": true, `"{}"`: false, `[]`: false, `{`: false, ` `: false, ``: false} {
		if err := Policy("").Check(text); (err == nil) != valid {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
