package cli

import (
	"io"
	"log/slog"
	"os"
	"strings"

	"berth/internal/base/diag"
	"berth/internal/base/disk"
	"berth/internal/lang/mark"
)

// scrubbed is a writer that hides secrets.
type scrubbed struct {
	io.Writer
	secrets *mark.Secrets
}

func (s scrubbed) Write(p []byte) (int, error) {
	_, err := io.WriteString(s.Writer, s.secrets.Scrub(string(p)))
	return len(p), err
}

// startLog follows TF_LOG and TF_LOG_PATH. As in Terraform, a level that is not known means all.
func (a *app) startLog() {
	name := strings.ToUpper(os.Getenv("TF_LOG"))
	if name == "" || name == "OFF" {
		return
	}
	out := os.Stderr
	if path := os.Getenv("TF_LOG_PATH"); path != "" {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, disk.Private)
		if err != nil {
			a.view.Diagnostics(diag.Warning("Cannot open TF_LOG_PATH", "The log goes to standard error instead: %s.", err))
		} else {
			out = file
		}
	}
	options := &slog.HandlerOptions{Level: slog.LevelDebug - 4}
	var level slog.Level
	if level.UnmarshalText([]byte(name)) == nil {
		options.Level = level
	}
	if name == "JSON" {
		a.options.Log = slog.New(slog.NewJSONHandler(scrubbed{out, a.secrets}, options))
	} else {
		a.options.Log = slog.New(slog.NewTextHandler(scrubbed{out, a.secrets}, options))
	}
	a.options.Log.Info("berth starts", "version", Version)
}
