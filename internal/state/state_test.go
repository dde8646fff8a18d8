package state

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"berth/internal/lang/addr"
)

const sample = `{"version": 4, "serial": 3, "lineage": "l", "outputs": {"o": {"value": [1], "type": ["list", "number"], "sensitive": true}},
 "resources": [{"module": "module.m[\"a\"]", "mode": "managed", "type": "t", "name": "n", "provider": "provider[\"registry.terraform.io/hashicorp/t\"].east",
  "instances": [
   {"index_key": 0, "schema_version": 2, "attributes": {"id": "x", "big": 12345678901234567890}, "private": "AQI=", "identity": {"k": "v"},
    "sensitive_attributes": [[{"type": "get_attr", "value": "big"}]], "dependencies": ["t.other"], "berth": {"born": 4, "after": ["t.other[1]"]}},
   {"index_key": 0, "deposed": "0000000a", "status": "tainted", "attributes": {"id": "y"}}]}]}`

func decoded(t testing.TB, text string) *State {
	t.Helper()
	s, err := Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhatIsReadIsWrittenBack(t *testing.T) {
	data, err := decoded(t, sample).Encode()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"identity"`, "12345678901234567890", "registry.terraform.io/hashicorp/t", `.east`,
		`"deposed": "0000000a"`, `"tainted"`, `"AQI="`, `t.other[1]`, `"born": 4`} {
		if !strings.Contains(string(data), want) {
			t.Errorf("%s is lost:\n%s", want, data)
		}
	}
}

func TestRenameTakesDeposedObjectsAndDependentsAlong(t *testing.T) {
	s := decoded(t, sample)
	other, _ := addr.ParseInstance("t.other[1]")
	renamed, _ := addr.ParseInstance("t.renamed")
	s.Set(other.Current(), &Object{})
	holder := s.Addresses()[1]
	moved, err := s.Rename(map[addr.Instance]addr.Instance{other: renamed, holder.Instance: other})
	if err != nil {
		t.Fatal(err)
	}
	if dependencies := moved.Objects[other.Current()].Dependencies; len(moved.Objects) != 3 || dependencies[len(dependencies)-1] != renamed.Block {
		t.Errorf("got %v, depending on %v", moved.Addresses(), dependencies)
	}
	if _, err := s.Rename(map[addr.Instance]addr.Instance{other: holder.Instance}); err == nil {
		t.Error("a rename onto a taken address lost an object silently")
	}
}

func journalOf(t testing.TB, s *State) (journal []byte) {
	j := NewJournal(New(), func(data []byte) error {
		journal = append(journal, data...)
		return nil
	})
	for _, at := range s.Addresses() {
		edit := Edit{at, s.Objects[at]}
		if err := errors.Join(j.Queue(Entry{Intent: &Intent{Edit: edit, Token: at.String()}})(),
			j.Queue(Entry{Edits: []Edit{edit}, Closes: at.String()})()); err != nil {
			t.Fatal(err)
		}
	}
	return journal
}

func TestAJournalCutAnywhereKeepsEveryWholeLine(t *testing.T) {
	journal := journalOf(t, decoded(t, sample))
	for length := range len(journal) + 1 {
		left, err := ReadJournal(journal[:length])
		entries := bytes.Count(journal[:length], []byte("\n")) - 1
		if err != nil || entries >= 0 && (len(left.Edits) != entries/2 || len(left.Open) != entries%2) {
			t.Fatalf("cut at %d: %+v, %v", length, left, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(sample))
	f.Add(journalOf(f, decoded(f, sample)))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ReadJournal(data) // It must not panic.
		s, err := Decode(data)
		if err != nil {
			return
		}
		encoded, err := s.Encode()
		if err != nil {
			return // Nothing is written then, so nothing is lost.
		}
		if again, err := Decode(encoded); err != nil || len(again.Objects) != len(s.Objects) {
			t.Fatalf("what was written does not read back (%v):\n%s", err, encoded)
		}
	})
}
