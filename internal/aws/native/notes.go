package native

import (
	"encoding/json"
	"maps"
)

// notes are facts about an object that its official schema has no place for, so that Plan can use
// what Read found out. They lie in the private data of state, a JSON object whose other keys
// are the official provider's. It may drop them, so a missing note must be harmless.
type notes map[string]string

const notesKey = "berth"

func notesIn(private []byte) notes {
	var all struct {
		Notes notes `json:"berth"`
	}
	if json.Unmarshal(private, &all) != nil || all.Notes == nil {
		return notes{}
	}
	return all.Notes
}

// into gives the private data with these notes in place of its own.
func (n notes) into(private []byte) []byte {
	if maps.Equal(n, notesIn(private)) {
		return private
	}
	all := map[string]json.RawMessage{}
	if json.Unmarshal(private, &all) != nil || all == nil {
		all = map[string]json.RawMessage{}
	}
	// Neither strings nor what was just decoded can fail to encode.
	all[notesKey], _ = json.Marshal(n)
	private, _ = json.Marshal(all)
	return private
}

// Note keeps a fact beside the object in state. An empty value forgets it.
func (c *Call) Note(key, value string) {
	if c.notes[key] = value; value == "" {
		delete(c.notes, key)
	}
}

// Noted gives what an earlier operation on the object noted, or "".
func (c *Call) Noted(key string) string { return c.notes[key] }

// Noted gives what the last operation on the object noted, or "".
func (d *Diff) Noted(key string) string { return d.notes[key] }
