package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"regexp"
	"strings"
	"sync"
)

const (
	maxOutputLines = 100
	maxLineSize    = 64 << 10
)

var levelled = regexp.MustCompile(`^[\d/:.TZ+ -]*\[(TRACE|DEBUG|INFO|WARN|ERROR)\]`)

// output takes what a plugin prints. It keeps what would explain a crash, which is never a log
// record: those may quote requests.
type output struct {
	log *slog.Logger

	mu       sync.Mutex
	partial  []byte
	lines    []string
	panicked bool
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for piece := range bytes.Lines(data) {
		o.partial = append(o.partial, piece[:min(len(piece), maxLineSize-len(o.partial))]...)
		if piece[len(piece)-1] == '\n' {
			o.take(bytes.TrimRight(o.partial, "\r\n"))
			o.partial = o.partial[:0]
		}
	}
	return len(data), nil
}

func (o *output) take(line []byte) {
	if bytes.HasPrefix(line, []byte(`{"`)) {
		o.logRecord(line)
		return
	}
	o.log.Debug(string(line))
	if levelled.Match(line) {
		return
	}
	if !o.panicked && (bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: "))) {
		o.panicked, o.lines = true, nil
	}
	if len(o.lines) == maxOutputLines {
		if o.panicked {
			return // A stack trace starts with its cause.
		}
		o.lines = o.lines[1:]
	}
	o.lines = append(o.lines, string(line))
}

// logRecord passes on a record's message without its fields, which hold request bodies.
func (o *output) logRecord(line []byte) {
	ctx := context.Background()
	if !o.log.Enabled(ctx, slog.LevelError) {
		return
	}
	var record struct {
		Level   string `json:"@level"`
		Message string `json:"@message"`
	}
	if json.Unmarshal(line, &record) != nil {
		return
	}
	var level slog.Level
	if level.UnmarshalText([]byte(record.Level)) != nil {
		level = slog.LevelDebug - 4 // Trace.
	}
	o.log.Log(ctx, level, record.Message)
}

// quote is the kept output as the end of an error message.
func (o *output) quote() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.partial) > 0 {
		o.take(o.partial)
		o.partial = nil
	}
	if text := strings.TrimSpace(strings.Join(o.lines, "\n")); text != "" {
		return "\n\nIts output:\n\n" + text
	}
	return ""
}
