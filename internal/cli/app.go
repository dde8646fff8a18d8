package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	xterm "golang.org/x/term"

	"berth/internal/broker"
	"berth/internal/config"
	"berth/internal/diag"
	"berth/internal/disk"
	"berth/internal/install"
	"berth/internal/mark"
	"berth/internal/render"
	"berth/internal/render/jsonout"
	"berth/internal/term"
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
	cwd     string // Where berth was started, before -chdir.

	loader    *config.Loader
	installer *install.Installer
	variables *variables
	dialects  dialects
	broker    *broker.Broker

	mu      sync.Mutex
	closers []func() error
}

func newApp() *app {
	a := &app{ctx: context.Background(), stop: make(chan struct{}), stdin: bufio.NewReader(os.Stdin), secrets: &mark.Secrets{}, loader: config.NewLoader()}
	a.cwd, _ = os.Getwd() // Without it, path.cwd is empty.
	a.human = &render.Human{Out: os.Stdout, Err: os.Stderr, Secrets: a.secrets, Sources: a.sources, Document: a.document}
	if isTerminal(os.Stdout) && os.Getenv("TERM") != "dumb" {
		a.human.Color = os.Getenv("NO_COLOR") == ""
		a.human.Size = func() (columns, rows int) {
			if columns, rows, _ = xterm.GetSize(int(os.Stdout.Fd())); columns == 0 {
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
	a.startLog()
	return a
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

// scrubbed is a writer that hides secrets.
type scrubbed struct {
	io.Writer
	secrets *mark.Secrets
}

func (s scrubbed) Write(p []byte) (int, error) {
	_, err := io.WriteString(s.Writer, s.secrets.Scrub(string(p)))
	return len(p), err
}

// startLog follows TF_LOG and TF_LOG_PATH. As for the peers, a level that is not known means all.
func (a *app) startLog() {
	a.log = slog.New(slog.DiscardHandler)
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
	if a.log = slog.New(slog.NewTextHandler(scrubbed{out, a.secrets}, options)); name == "JSON" {
		a.log = slog.New(slog.NewJSONHandler(scrubbed{out, a.secrets}, options))
	}
	a.log.Info("berth starts", "version", Version)
}

// catchSignals makes the first Ctrl-C a request to stop, and the second an exit.
// A command calls it once it holds something that must not be dropped.
func (a *app) catchSignals() {
	if a.catching {
		return
	}
	a.catching = true
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // A reader that goes away must not end an apply.
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		close(a.stop)
		a.view.Say("\nInterrupt received. berth starts nothing new, and saves once the calls in flight have ended.\nInterrupt again to stop at once.")
		<-signals
		a.view.Diagnostics(diag.Error("Stopped at once", `The journal holds what was done, and the next run takes it over. If the state is remote, first run "berth force-unlock".`))
		time.AfterFunc(time.Second, func() { os.Exit(1) })
		if a.broker != nil {
			_ = a.broker.Close() // Plugins must not outlive berth, and nothing more can be done if one does.
		}
		os.Exit(1)
	}()
}

var errNoAnswer = errors.New("there was no answer")

// ask shows a question and reads a line. A secret is not echoed.
func (a *app) ask(question, detail string, secret bool) (string, error) {
	text := "\n" + a.human.Color.Bold(term.Clean(question)) + "\n"
	if detail != "" {
		text += "  " + strings.ReplaceAll(term.Clean(detail), "\n", "\n  ") + "\n\n"
	}
	a.human.Print(text + "  " + a.human.Color.Bold("Enter a value:") + " ")
	defer a.human.Print("\n")
	read := func() (string, error) { return a.stdin.ReadString('\n') }
	if fd := int(os.Stdin.Fd()); secret && xterm.IsTerminal(fd) {
		if before, err := xterm.GetState(fd); err == nil {
			defer func() { _ = xterm.Restore(fd, before) }()
		}
		read = func() (string, error) {
			line, err := xterm.ReadPassword(fd)
			return string(line) + "\n", err
		}
	}
	answers := make(chan string, 1)
	go func() {
		line, _ := read() // A last line needs no newline, and no line at all is no answer.
		answers <- line
	}()
	select {
	case line := <-answers:
		if line == "" {
			return "", errNoAnswer
		}
		return strings.TrimRight(line, "\r\n"), nil
	case <-a.stop:
		return "", errNoAnswer
	}
}

// confirm asks for the word yes. what names the thing that is cancelled otherwise.
func (a *app) confirm(what, question, detail string) error {
	if !a.input {
		return diag.Error(what+" needs approval", "berth cannot ask, because input is turned off. Add -auto-approve to go on without asking.")
	}
	switch answer, err := a.ask(question, detail+"\nOnly 'yes' will be accepted to approve.", false); {
	case err != nil:
		return diag.Error(what+" cancelled", "There was no answer. Where nobody can answer, add -auto-approve.")
	case strings.TrimSpace(answer) != "yes":
		a.human.Print(fmt.Sprintf("%s cancelled.\n", what))
		return exitCode(1)
	}
	return nil
}
