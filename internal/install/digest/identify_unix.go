//go:build unix

package digest

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// identify includes the change time, which no program can set back.
func identify(path string) (string, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return fmt.Sprint(stat.Ino, stat.Size, stat.Mtim, stat.Ctim), nil
}
