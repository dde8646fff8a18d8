package native

import (
	"encoding/json"
	"maps"
	"strings"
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
	c.notes[key] = value
	if value == "" {
		delete(c.notes, key)
	}
}

// NoteDurably is Note for what a crash must not lose: it returns once the note is in the journal.
// A create or an update calls it before a call that leaves no trace of how things were.
func (c *Call) NoteDurably(key, value string) error {
	c.Note(key, value)
	return c.keepNotes()
}

// Evidence starts the key of a note that serves only to find a create's object. It is dropped once that is on record.
const Evidence = "creating:"

const (
	// evidenceBefore holds the lookalikes that were there before an unmarked create was sent.
	evidenceBefore = Evidence + "before"
	// evidenceUnanswered is set once an attempt has ended without AWS refusing it.
	evidenceUnanswered = Evidence + "unanswered"
)

func (n notes) dropEvidence() {
	maps.DeleteFunc(n, func(key, _ string) bool { return strings.HasPrefix(key, Evidence) })
}

// Noted gives what an earlier operation on the object noted, or "".
func (c *Call) Noted(key string) string { return c.notes[key] }

// Noted gives what the last operation on the object noted, or "".
func (d *Diff) Noted(key string) string { return d.notes[key] }

// NotesIn gives all that operations have noted in an object's private data.
func NotesIn(private []byte) map[string]string { return notesIn(private) }

// WithoutNote gives private data with one note forgotten.
func WithoutNote(private []byte, key string) []byte {
	remaining := notesIn(private)
	delete(remaining, key)
	return remaining.into(private)
}
