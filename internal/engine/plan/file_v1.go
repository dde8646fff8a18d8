package plan

import "slices"

// version1 holds the fields that only a saved plan of format 1 has.
type version1 struct {
	Request struct {
		Options []string `json:"options"`
	} `json:"request"`
	Changes []struct {
		Ignored []string `json:"ignored"`
		Waits   []struct {
			Deleting bool `json:"deleting"` // The step that waits is a removal.
			Across   bool `json:"across"`   // The step that it waits for is of the other class.
		} `json:"waits"`
	} `json:"changes"`
}

// migrate converts a plan that was decoded from format 1 to the present format.
func (old version1) migrate(p *Plan) {
	p.ResetImages = p.Mode == Normal && !slices.Contains(old.Request.Options, "keep-images")
	class := map[bool]StepClass{false: Write, true: Removal}
	for i, c := range p.Changes {
		for _, name := range old.Changes[i].Ignored {
			if !c.Before.IsNull() && c.Before.Type().HasAttribute(name) {
				c.Overrides[name], _ = c.Before.GetAttr(name).UnmarkDeep()
			}
		}
		for j, wait := range old.Changes[i].Waits {
			c.Waits[j].Own, c.Waits[j].Theirs = class[wait.Deleting], class[wait.Deleting != wait.Across]
		}
		if c.CreateFirst && c.Action != Replace { // Format 1 had this one flag for every removal that comes last.
			c.CreateFirst, c.FinishLater, c.DeleteLate = false, c.Action == Update, c.Action != Update
		}
	}
	// Format 1 names a step's class, and not its kind. It does not say which steps need a healthy service, so all of them wait.
	for i, step := range p.Steps {
		if step.Kind == "join" {
			p.Steps[i].Kind = StepBarrier
		} else if c := p.changeOf(step); c != nil {
			p.Steps[i].Kind, p.Steps[i].NeedsHealth = c.Step(class[step.Kind == "del"]), true
		}
	}
}
