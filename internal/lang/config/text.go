package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns a file's bytes into UTF-8 with LF line ends, so that a file means the same
// whichever editor saved it. A byte order mark selects UTF-8 or UTF-16.
// Terraform and OpenTofu keep CRLF in a heredoc; a plan allows for that in what they have stored.
func Decode(raw []byte) ([]byte, error) {
	text, err := toUTF8(raw)
	if bytes.ContainsRune(text, '\r') && !bytes.ContainsRune(text, '\n') {
		return nil, errors.New("its lines end in a bare carriage return, as on old Macs; save it with LF or CRLF")
	}
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), err
}

func toUTF8(raw []byte) ([]byte, error) {
	// Invalid UTF-8 passes through: the parser allows it in comments and points at it elsewhere.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it holds NUL bytes, so it is binary or UTF-16 without a byte order mark; save it as UTF-8")
	}
	return text, nil
}

// readText reads and decodes a file, which may be a pipe.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	raw, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxFileSize {
		return nil, errTooLarge()
	}
	return Decode(raw)
}

func errTooLarge() error {
	return fmt.Errorf("it is larger than the limit of %d MiB; split it into several files", MaxFileSize>>20)
}
