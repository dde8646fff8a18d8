package cli

import (
	"bufio"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"

	xterm "golang.org/x/term"

	"berth/internal/backend"
	"berth/internal/base/notice"
	"berth/internal/engine/broker"
	"berth/internal/install"
	"berth/internal/lang/config"
	"berth/internal/lang/funcs"
	"berth/internal/lang/mark"
	"berth/internal/provider/standin"
	"berth/internal/render"
	"berth/internal/render/jsonout"
)

// app is one run of one command.
type app struct {
	settings
	ctx     context.Context
	stop    chan struct{} // Closes at the first Ctrl-C.
	stdin   *bufio.Reader
	human   *render.Human
	view    render.View
	secrets *mark.Secrets
	log     *slog.Logger
	notices *notice.Board
	cwd     string // Where berth was started, before -chdir.

	loader     *config.Loader
	installer  *install.Installer
	variables  *variables
	dialects   dialects
	broker     *broker.Broker
	seen       funcs.Seen // What planning has found on disk.
	sandboxURL string
	stores     []backend.Store // Those that have been opened.

	mu      sync.Mutex
	closers []func() error
	stoodIn []*standin.Provider
}

func newApp() *app {
	a := &app{ctx: context.Background(), stop: make(chan struct{}), stdin: bufio.NewReader(os.Stdin), secrets: &mark.Secrets{}, loader: config.NewLoader()}
	a.cwd, _ = os.Getwd() // Without it, path.cwd is empty.
	a.human = &render.Human{Out: os.Stdout, Err: os.Stderr, Secrets: a.secrets, Sources: a.sources, Document: a.document}
	if isTerminal(os.Stdout) && os.Getenv("TERM") != "dumb" {
		a.human.Color = os.Getenv("NO_COLOR") == ""
		a.human.Size = func() (columns, rows int) {
			columns, rows, _ = xterm.GetSize(int(os.Stdout.Fd()))
			if columns == 0 {
				return 80, 24
			}
			return columns, rows
		}
	}
	a.view, a.variables = a.human, &variables{app: a}
	for _, name := range []string{"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		if secret := os.Getenv(name); len(secret) >= 16 { // Shorter ones are stand-ins, such as "testing".
			a.secrets.AddText(secret)
		}
	}
	a.log = slog.New(slog.DiscardHandler)
	a.notices = notice.NewBoard(a.showNotice)
	return a
}

// showNotice tells of a call that is slow or is tried again. That is progress, which -concise leaves out.
func (a *app) showNotice(line string) {
	if !a.concise {
		a.human.Notice(line)
	}
}

func isTerminal(file *os.File) bool { return xterm.IsTerminal(int(file.Fd())) }

func (a *app) sources() map[string][]byte { return a.loader.Sources() }

func (a *app) startStream() {
	stream := &jsonout.Stream{Out: os.Stdout, Secrets: a.secrets, Sources: a.sources}
	stream.Start(Version)
	a.view, a.input = stream, false
}

// onClose adds something to be undone when the command ends.
func (a *app) onClose(undo func() error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closers = append(a.closers, undo)
}

func (a *app) close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var failures []error
	for _, undo := range slices.Backward(a.closers) {
		failures = append(failures, undo())
	}
	return errors.Join(failures...)
}
