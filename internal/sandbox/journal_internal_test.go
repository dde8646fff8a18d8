package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"berth/internal/sandbox/cloud"
)

func TestTheJournalCatchesUpAfterAFailedWrite(t *testing.T) {
	j := &journal{path: filepath.Join(t.TempDir(), "later", "journal")}
	if j.add(cloud.Entry{}) == nil {
		t.Fatal("a call was saved into a folder that does not exist")
	}
	if err := os.Mkdir(filepath.Dir(j.path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := j.add(cloud.Entry{}); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(j.path); bytes.Count(data, []byte("\n")) != 3 || j.close() != nil {
		t.Errorf("want the header and both calls, got %s", data)
	}
}
