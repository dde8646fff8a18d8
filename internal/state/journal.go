package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"berth/internal/addr"
)

const journalVersion = 1

// Edit stores or removes one record.
type Edit struct {
	At     addr.Object
	Object *Object // Nil removes.
}

// Intent announces a create. While it is open, an object may exist that no record names.
type Intent struct {
	Edit         // The object as planned, with null for what was unknown.
	Token string // What the provider was given to make the create repeatable and its result recognisable.
}

// Entry is one line of the journal. Its parts take effect together or not at all.
type Entry struct {
	Intent *Intent
	Edits  []Edit
	Closes string // The token of an intent whose outcome is now on record.
	// Saved is the digest of a state, about to be stored, that holds all the edits. The journal then follows that one too.
	Saved string
}

type headerJSON struct {
	Version int    `json:"berth_journal"`
	Lineage string `json:"lineage"`
	Serial  uint64 `json:"serial"`
}

type entryJSON struct {
	Token  string     `json:"token,omitempty"`
	Intent *editJSON  `json:"intent,omitempty"`
	Edits  []editJSON `json:"edits,omitempty"`
	Closes string     `json:"closes,omitempty"`
	Saved  string     `json:"saved,omitempty"`
}

type editJSON struct {
	At       addr.Object     `json:"at"`
	Instance json.RawMessage `json:"instance,omitempty"` // As in state, with its provider.
}

// Journal makes edits durable as they happen, so that state is rewritten only once in a run.
// It is safe for concurrent use; entries that queue up while one is written share the next write.
type Journal struct {
	write      func([]byte) error
	registries addr.Registries

	queue   sync.Mutex
	pending []byte
	queued  int

	writing sync.Mutex
	written int
	err     error
}

// NewJournal starts a journal of edits to the given state. write appends durably,
// and is not called before the first entry.
func NewJournal(base *State, write func([]byte) error) *Journal {
	header, _ := json.Marshal(headerJSON{journalVersion, base.Lineage, base.Serial}) // Plain fields always encode.
	return &Journal{write: write, registries: base.Registries, pending: line(header)}
}

func line(payload []byte) []byte {
	return fmt.Appendf(nil, "%08x %s\n", crc32.ChecksumIEEE(payload), payload)
}

// Queue adds an entry after all that came before. It is durable once flush has returned nil.
// After one failed write, every flush fails.
func (j *Journal) Queue(entry Entry) (flush func() error) {
	payload, err := j.encode(entry)
	if err != nil {
		return func() error { return err }
	}
	j.queue.Lock()
	defer j.queue.Unlock()
	j.pending = append(j.pending, line(payload)...)
	j.queued++
	position := j.queued
	return func() error { return j.flush(position) }
}

func (j *Journal) flush(position int) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	if j.written >= position {
		return nil
	}
	if j.err == nil {
		j.queue.Lock()
		batch, last := j.pending, j.queued
		j.pending = nil
		j.queue.Unlock()
		if j.err = j.write(batch); j.err == nil {
			j.written = last
		}
	}
	return j.err
}

func (j *Journal) encode(entry Entry) ([]byte, error) {
	var failures []error
	encode := func(edit Edit) editJSON {
		out := editJSON{At: edit.At}
		if o := edit.Object; o != nil {
			instance, err := encodeInstance(edit.At, o, o.Provider.Source(j.registries[o.Provider.Provider]))
			out.Instance, failures = instance, append(failures, err)
		}
		return out
	}
	out := entryJSON{Closes: entry.Closes, Saved: entry.Saved}
	if entry.Intent != nil {
		out.Token, out.Intent = entry.Intent.Token, new(encode(entry.Intent.Edit))
	}
	for _, edit := range entry.Edits {
		out.Edits = append(out.Edits, encode(edit))
	}
	payload, err := json.Marshal(out)
	return payload, errors.Join(append(failures, err)...)
}

// Leftover is the journal of a run that did not finish.
type Leftover struct {
	Lineage    string
	Serial     uint64
	Edits      []Edit   // In order.
	Open       []Intent // Creates whose outcome is not on record.
	Registries addr.Registries

	saved string
}

// ReadJournal reads a journal, dropping a last line that was cut off. It gives nil if not even the header is whole.
func ReadJournal(data []byte) (*Leftover, error) {
	payloads, err := intactLines(data)
	if err != nil || len(payloads) == 0 {
		return nil, err
	}
	var header headerJSON
	if err := json.Unmarshal(payloads[0], &header); err != nil || header.Version != journalVersion {
		return nil, fmt.Errorf("it has format %d, and this berth reads format %d", header.Version, journalVersion)
	}
	left := &Leftover{Lineage: header.Lineage, Serial: header.Serial, Registries: addr.Registries{}}
	reader := newInstanceReader(left.Registries)
	var intents []Intent
	closed := map[string]bool{}
	for i, payload := range payloads[1:] {
		entry, err := decodeEntry(reader, payload)
		if err != nil {
			return nil, fmt.Errorf("line %d is damaged: %w", i+2, err)
		}
		left.Edits, closed[entry.Closes] = append(left.Edits, entry.Edits...), true
		left.saved = entry.Saved
		if entry.Intent != nil {
			intents = append(intents, *entry.Intent)
		}
	}
	for _, intent := range intents {
		if !closed[intent.Token] {
			left.Open = append(left.Open, intent)
		}
	}
	return left, nil
}

// intactLines checks each line's checksum. A bad line is a torn write only if no good one follows it.
func intactLines(data []byte) (payloads [][]byte, err error) {
	torn := false
	for text := range bytes.Lines(data) {
		_, payload, _ := bytes.Cut(bytes.TrimSuffix(text, []byte("\n")), []byte(" "))
		switch intact := bytes.Equal(line(payload), text); {
		case intact && torn:
			return nil, fmt.Errorf("line %d is damaged", len(payloads)+1)
		case intact:
			payloads = append(payloads, payload)
		default:
			torn = true
		}
	}
	return payloads, nil
}

func decodeEntry(reader *instanceReader, payload []byte) (Entry, error) {
	var in entryJSON
	failures := []error{json.Unmarshal(payload, &in)}
	decode := func(edit editJSON) Edit {
		if edit.Instance == nil {
			return Edit{At: edit.At}
		}
		_, object, err := reader.read(edit.At.Block, "", edit.Instance)
		failures = append(failures, err)
		return Edit{edit.At, object}
	}
	entry := Entry{Closes: in.Closes, Saved: in.Saved}
	if in.Intent != nil {
		entry.Intent = &Intent{decode(*in.Intent), in.Token}
		if entry.Intent.Object == nil {
			failures = append(failures, errors.New("an intent has no object"))
		}
	}
	for _, edit := range in.Edits {
		entry.Edits = append(entry.Edits, decode(edit))
	}
	return entry, errors.Join(failures...)
}

// Follows reports whether the journal was written on top of exactly this state, or its run stored it.
func (l *Leftover) Follows(s *State) bool {
	return l.Serial == s.Serial && (l.Lineage == s.Lineage || s.Format == 0) || l.savedAs(s)
}

func (l *Leftover) savedAs(s *State) bool {
	if l.saved == "" {
		return false
	}
	digest, err := s.Digest()
	return err == nil && digest == l.saved
}

// Replay returns the state with the journal's edits made.
func (l *Leftover) Replay(s *State) *State {
	if l.savedAs(s) {
		return s.Clone()
	}
	s = s.Clone()
	s.Lineage = l.Lineage
	for provider, registry := range l.Registries {
		if s.Registries[provider] == "" {
			s.Registries[provider] = registry
		}
	}
	for _, edit := range l.Edits {
		s.Set(edit.At, edit.Object)
	}
	return s
}
