package plan

import "slices"

// version1 holds the fields that only a saved plan of format 1 has.
type version1 struct {
	Request struct {
		Options []string `json:"options"`
	} `json:"request"`
	Changes []struct {
		Ignored []string `json:"ignored"`
	} `json:"changes"`
}

// migrate raises a plan that was decoded from format 1 to the present one.
func (old version1) migrate(p *Plan) {
	p.ResetImages = p.Mode == Normal && !slices.Contains(old.Request.Options, "keep-images")
	for i, c := range p.Changes {
		for _, name := range old.Changes[i].Ignored {
			if !c.Before.IsNull() && c.Before.Type().HasAttribute(name) {
				c.Overrides[name], _ = c.Before.GetAttr(name).UnmarkDeep()
			}
		}
	}
	// It does not say which steps need a healthy service, so all of them wait.
	for i := range p.Steps {
		p.Steps[i].NeedsHealth = p.Steps[i].Kind != Join
	}
}
