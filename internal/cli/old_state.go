package cli

import (
	"crypto/sha256"
	"fmt"

	"berth/internal/backend"
	"berth/internal/backend/local"
	"berth/internal/disk"
	"berth/internal/term"
)

// keepOriginal saves a state that is about to be converted. Its name comes from its bytes, so no later run overwrites it.
func (a *app) keepOriginal(store backend.Store, original []byte) error {
	path := local.StateFile
	if file, isLocal := store.(*local.File); isLocal {
		if path = file.Path; file.Backup == "-" {
			return nil
		}
	}
	sum := sha256.Sum256(original)
	path = fmt.Sprintf("%s.original-%x.backup", path, sum[:4])
	if err := disk.Write(path, original); err != nil {
		return err
	}
	if line := "The state is converted from an older form. Its original is kept in " + path + "."; a.stream {
		a.view.Say("%s", line)
	} else {
		_, _ = fmt.Fprintln(a.human.Err, term.Clean(line))
	}
	return nil
}
