package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"berth/internal/lang/addr"
	"cmp"
)

// Leftover is the journal of a run that did not finish.
type Leftover struct {
	Lineage    string
	Serial     uint64
	Edits      []Edit   // In order.
	Open       []Intent // Creates whose outcome is not on record.
	Created    []Edit   // The objects that its creates made, each as it was recorded when its intent was closed.
	Registries addr.Registries

	saved    []string
	headless bool
}

// ReadJournal reads a journal, dropping a last line that was cut off. It gives nil if not even the header is whole.
func ReadJournal(data []byte) (*Leftover, error) {
	payloads, err := intactLines(data)
	if err != nil || len(payloads) == 0 {
		return nil, err
	}
	var header headerJSON
	if err := json.Unmarshal(payloads[0], &header); err != nil {
		return nil, fmt.Errorf("line 1 is damaged: %w", err)
	} else if header.Version != journalVersion && header.Version != 0 {
		return nil, fmt.Errorf("it has format %d, and this berth reads format %d", header.Version, journalVersion)
	}
	// A journal has no header if it was removed while its run went on writing. Its entries still say what that run made.
	left := &Leftover{Lineage: header.Lineage, Serial: header.Serial, Registries: addr.Registries{}, headless: header.Version == 0}
	reader := newInstanceReader(left.Registries)
	var tokens []string
	open := map[string]Intent{}
	for i, payload := range payloads { // The header reads as an empty entry.
		entry, err := decodeEntry(reader, payload)
		if err != nil {
			return nil, fmt.Errorf("line %d is damaged: %w", i+1, err)
		}
		left.Edits = append(left.Edits, entry.Edits...)
		if entry.Saved != "" {
			left.saved = append(left.saved, entry.Saved)
		}
		if entry.Intent != nil {
			tokens = append(tokens, entry.Intent.Token)
			open[entry.Intent.Token] = *entry.Intent
		}
		if entry.Closes != "" && len(entry.Edits) > 0 {
			left.Created = append(left.Created, entry.Edits[0])
		}
		delete(open, entry.Closes)
	}
	for _, token := range tokens {
		if intent, isOpen := open[token]; isOpen {
			left.Open = append(left.Open, intent)
			delete(open, token)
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
		entry.Intent = &Intent{Edit: decode(*in.Intent), Token: in.Token, Standing: in.Standing}
		if entry.Intent.Object == nil {
			failures = append(failures, errors.New("an intent has no object"))
		}
	}
	for _, edit := range in.Edits {
		entry.Edits = append(entry.Edits, decode(edit))
	}
	return entry, errors.Join(failures...)
}

// Finished reports whether the journal holds only what a run that has ended left unsettled.
func (l *Leftover) Finished() bool {
	return len(l.Edits) == 0 && len(l.Open) > 0 && !slices.ContainsFunc(l.Open, func(intent Intent) bool { return intent.Standing == Pending })
}

// Follows reports whether the journal was written on top of exactly this state, or whether its own run stored this state.
func (l *Leftover) Follows(s *State) bool {
	return !l.headless && l.Serial == s.Serial && (l.Lineage == s.Lineage || s.Format == 0) || l.savedAs(s)
}

func (l *Leftover) savedAs(s *State) bool {
	if len(l.saved) == 0 {
		return false
	}
	digest, err := s.Digest()
	return err == nil && slices.Contains(l.saved, digest)
}

// Replay returns the state with the journal's edits made. Those that it holds already change nothing.
func (l *Leftover) Replay(s *State) *State {
	s = s.Clone()
	s.Lineage = l.Lineage
	for provider, registry := range l.Registries {
		s.Registries[provider] = cmp.Or(s.Registries[provider], registry)
	}
	for _, edit := range l.Edits {
		s.Set(edit.At, edit.Object)
	}
	return s
}
