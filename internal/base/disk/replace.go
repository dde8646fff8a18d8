package disk

import (
	"errors"
	"maps"
	"os"
	"slices"
)

// ReplaceAll gives existing files new content, and keeps their modes. All of it is on disk before the first
// file is replaced, and a failure puts back those that were. Only a crash among the renames leaves a mix.
func ReplaceAll(contents map[string][]byte) error {
	paths := slices.Sorted(maps.Keys(contents))
	var drafts, copies []string
	defer func() {
		for _, name := range slices.Concat(drafts, copies) {
			_ = os.Remove(name) // Those that were renamed are gone already.
		}
	}()
	for _, path := range paths {
		old, err := os.ReadFile(path)
		if err == nil {
			err = errors.Join(draftLike(path, contents[path], &drafts), draftLike(path, old, &copies))
		}
		if err != nil {
			return err
		}
	}
	for i, path := range paths {
		if err := os.Rename(drafts[i], path); err != nil {
			for done := range i {
				err = errors.Join(err, os.Rename(copies[done], paths[done]))
			}
			return err
		}
	}
	for _, path := range paths {
		SyncDir(path)
	}
	return nil
}

// draftLike adds to names a draft with the mode of the file at path.
func draftLike(path string, data []byte, names *[]string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	file, err := Draft(path, data)
	if err != nil {
		return err
	}
	*names = append(*names, file.Name())
	return errors.Join(file.Close(), os.Chmod(file.Name(), info.Mode().Perm()))
}
