package funcs

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"berth/internal/base/environ"
)

var (
	baseNameFunc = mapText("path", filepath.Base)
	dirNameFunc  = mapText("path", filepath.Dir)
)

// folder gives functions access to files, and notes what they read.
type folder struct {
	env  environ.Env
	seen *Seen
}

func (dir folder) functions() map[string]function.Function {
	return map[string]function.Function{
		"file": fromText("path", cty.String, func(path text) (cty.Value, error) {
			content, err := dir.readUTF8(path)
			return cty.StringVal(string(content)), err
		}),
		"filebase64": fromText("path", cty.String, func(path text) (cty.Value, error) {
			content, err := dir.read(path)
			return base64Value(content), err
		}),
		"abspath": returning(cty.String, texts("path"), func(args []cty.Value) (cty.Value, error) {
			absolute, err := dir.env.Abs(args[0].AsString())
			return cty.StringVal(filepath.ToSlash(absolute)), err
		}),
		"pathexpand": returning(cty.String, texts("path"), func(args []cty.Value) (cty.Value, error) {
			expanded, err := dir.env.ExpandHome(args[0].AsString())
			return cty.StringVal(expanded), err
		}),
		"fileexists":       fromText("path", cty.Bool, dir.exists),
		"fileset":          hidingSecrets(returning(cty.Set(cty.String), texts("path", "pattern"), dir.glob)),
		"filebase64sha256": digest{sha256.New, base64.StdEncoding.EncodeToString}.ofFile(dir),
		"filebase64sha512": digest{sha512.New, base64.StdEncoding.EncodeToString}.ofFile(dir),
		"filemd5":          digest{md5.New, hex.EncodeToString}.ofFile(dir),
		"filesha1":         digest{sha1.New, hex.EncodeToString}.ofFile(dir),
		"filesha256":       digest{sha256.New, hex.EncodeToString}.ofFile(dir),
		"filesha512":       digest{sha512.New, hex.EncodeToString}.ofFile(dir),
	}
}

func (dir folder) join(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Clean(filepath.Join(dir.env.Dir, path))
}

func (dir folder) resolve(path string) (string, error) {
	expanded, err := dir.env.ExpandHome(path)
	if err != nil {
		return "", err
	}
	return dir.join(expanded), nil
}

func (dir folder) open(path string) (io.ReadCloser, error) {
	resolved, err := dir.resolve(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(resolved)
	if err != nil {
		dir.seen.note(seenContent, resolved, absent)
		return nil, err
	}
	return dir.seen.watch(file), nil
}

// about keeps a secret path out of the operating system's error.
func about(path text, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && secrecy(path.marks) != "" {
		return &fs.PathError{Op: failure.Op, Path: path.String(), Err: failure.Err}
	}
	return err
}

func (dir folder) read(path text) ([]byte, error) {
	file, err := dir.open(path.value)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, function.NewArgErrorf(0,
			"there is no file at %s; a function cannot wait for a resource to write it, so in that case use the resource's attributes", path)
	} else if err != nil {
		return nil, function.NewArgError(0, about(path, err))
	}
	defer func() { _ = file.Close() }()
	content, err := readText(file)
	if err != nil {
		return nil, function.NewArgErrorf(0, "the file cannot be read: %s", about(path, err))
	}
	return content, nil
}

func (dir folder) readUTF8(path text) ([]byte, error) {
	content, err := dir.read(path)
	if !utf8.Valid(content) {
		return nil, fmt.Errorf("%s is not UTF-8 text; read a binary file with filebase64, or hash it with filesha256", path)
	}
	return content, err
}

func (dir folder) exists(path text) (cty.Value, error) {
	var err error
	if path.value, err = dir.resolve(path.value); err != nil {
		return cty.NilVal, err
	}
	info, err := os.Stat(path.value)
	dir.seen.note(seenExistence, path.value, strconv.FormatBool(err == nil))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return cty.False, nil
	case err != nil:
		return cty.NilVal, fmt.Errorf("%s cannot be examined", path)
	case info.IsDir():
		return cty.NilVal, fmt.Errorf("%s is a directory", path)
	case !info.Mode().IsRegular():
		return cty.NilVal, fmt.Errorf("%s is a device, a pipe or a socket", path)
	}
	return cty.True, nil
}

func (dir folder) glob(args []cty.Value) (cty.Value, error) {
	root := dir.join(args[0].AsString())
	pattern := filepath.Join(root, args[1].AsString())
	matches, err := doublestar.FilepathGlob(pattern)
	if err != nil {
		return cty.NilVal, fmt.Errorf("the pattern %q is malformed: %w", pattern, err)
	}
	names, listed := cty.NewValueSet(cty.String), sha256.New()
	for _, match := range matches {
		info, err := os.Stat(match)
		if err != nil {
			return cty.NilVal, fmt.Errorf("%q cannot be examined: %w", match, err)
		}
		name, err := filepath.Rel(root, match)
		if err != nil {
			return cty.NilVal, err
		}
		if info.Mode().IsRegular() {
			names.Add(cty.StringVal(filepath.ToSlash(name)))
			listed.Write([]byte(filepath.ToSlash(name) + "\x00"))
		}
	}
	dir.seen.note(seenMatch, pattern, hex.EncodeToString(listed.Sum(nil)))
	return cty.SetValFromValueSet(names), nil
}
