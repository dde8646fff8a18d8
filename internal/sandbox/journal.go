package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"berth/internal/base/disk"
	"berth/internal/sandbox/cloud"
)

const journalVersion = 1

// journalHeader is the first line of a journal. Each later line is a cloud.Entry.
type journalHeader struct {
	Version int `json:"version"`
	// Follows is the serial of the account file that the calls were made on.
	Follows uint64 `json:"follows"`
}

// journal holds the calls that have changed the account since its file was written.
type journal struct {
	path    string
	follows uint64

	mu   sync.Mutex
	file *os.File // Nil until the first call.
	// unwritten is what a failed write left over. Those calls have taken effect, so they must still go first.
	unwritten bytes.Buffer
	closed    bool
}

// add does not sync: the account must outlive its process, but need not outlive a power cut.
func (j *journal) add(e cloud.Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.write(e); err != nil {
		return fmt.Errorf("saving the sandbox account: %w", err)
	}
	return nil
}

func (j *journal) write(e cloud.Entry) (err error) {
	if j.closed {
		return errors.New("the account is closed")
	}
	lines := json.NewEncoder(&j.unwritten)
	if j.file == nil && j.unwritten.Len() == 0 {
		err = lines.Encode(journalHeader{journalVersion, j.follows})
	}
	if err = errors.Join(err, lines.Encode(e)); err == nil && j.file == nil {
		j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, disk.Private)
	}
	if err == nil {
		_, err = j.unwritten.WriteTo(j.file)
	}
	return err
}

func (j *journal) close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = true
	if j.file == nil {
		return nil
	}
	return j.file.Close()
}

// replay repeats the calls that a killed process left in the journal. It drops a torn last line, whose call was never answered,
// and a journal that follows another serial, whose calls the account file already has.
func (s *Server) replay(path string, serial uint64) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading the sandbox's journal: %w", err)
	}
	lines := bytes.Split(data, []byte("\n"))
	lines = lines[:len(lines)-1]
	if len(lines) == 0 {
		return nil
	}
	var header journalHeader
	switch err := json.Unmarshal(lines[0], &header); {
	case header.Version > journalVersion:
		return tooNew(path, header.Version, journalVersion)
	case err != nil || header.Version < 1:
		return damaged(path, errors.New("line 1 is not a header"))
	case header.Follows != serial:
		return nil
	}
	for i, line := range lines[1:] {
		if err := s.replayLine(line); err != nil {
			return damaged(path, fmt.Errorf("the call on line %d cannot be repeated: %w", i+2, err))
		}
	}
	return nil
}

func (s *Server) replayLine(line []byte) error {
	var e cloud.Entry
	if err := json.Unmarshal(line, &e); err != nil {
		return err
	}
	service, operation, err := s.find(e.Service, e.Operation)
	if err != nil {
		return err
	}
	return s.account.Replay(&service.Service, operation, e)
}
