package plugin

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"os"
	"path/filepath"

	"berth/internal/base/disk"
)

// A cache file is this header, the protocol version in one byte, a CRC-32 of the rest, and the
// plugin's answer as it came. A file that is anything else is ignored and written again.
const cacheHeader = "berth schema 1\n"

// cachePath is empty when there is no cache.
func cachePath(dir, checksum string) string {
	if dir == "" || checksum == "" {
		return ""
	}
	name := sha256.Sum256([]byte(checksum)) // A checksum may hold any character.
	return filepath.Join(dir, hex.EncodeToString(name[:])+".schema")
}

func readCache(path string) *catalog {
	const start = len(cacheHeader) + 1 + crc32.Size
	stored, err := os.ReadFile(path)
	if err != nil || len(stored) < start || string(stored[:len(cacheHeader)]) != cacheHeader {
		return nil
	}
	version, sum := protocol(stored[len(cacheHeader)]), binary.BigEndian.Uint32(stored[len(cacheHeader)+1:])
	if !version.valid() || sum != crc32.ChecksumIEEE(stored[start:]) {
		return nil
	}
	cached, err := newCatalog(version, stored[start:])
	if err != nil {
		return nil
	}
	return cached
}

func writeCache(path string, version protocol, answer []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	header := binary.BigEndian.AppendUint32(append([]byte(cacheHeader), byte(version)), crc32.ChecksumIEEE(answer))
	return disk.Write(path, append(header, answer...))
}
