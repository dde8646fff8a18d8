package plugin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"berth/internal/provider"
)

var handshake = goplugin.HandshakeConfig{
	MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

// exitGrace is how long after losing the connection a plugin may take to finish printing.
const exitGrace = 5 * time.Second

// process is one running plugin.
type process struct {
	name     string
	version  protocol
	conn     *grpc.ClientConn
	exited   <-chan struct{}
	output   *output
	log      *slog.Logger
	turns    chan struct{}
	stopOnce sync.Once
	kill     func()
}

// connector receives the connection from go-plugin.
type connector struct {
	goplugin.NetRPCUnsupportedPlugin
	process *process
}

func (connector) GRPCServer(*goplugin.GRPCBroker, *grpc.Server) error {
	return errors.ErrUnsupported
}

func (c connector) GRPCClient(alive context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	c.process.conn, c.process.exited = conn, alive.Done()
	return c.process, nil
}

func start(executable string, opts Options) (*process, error) {
	log := opts.Log.With("plugin", opts.Provider.String())
	p := &process{name: opts.Provider.String(), log: log, output: &output{log: log}, turns: make(chan struct{}, opts.Parallelism)}
	cmd := exec.Command(executable)
	cmd.Dir, cmd.Env = opts.Env.Dir, slices.Clone(opts.Env.Vars)
	if !log.Enabled(context.Background(), slog.LevelError) { // Else a plugin formats a trace of every call.
		own := "TF_LOG_PROVIDER_" + strings.ToUpper(strings.ReplaceAll(opts.Provider.Type, "-", "_"))
		cmd.Env = append(cmd.Env, "TF_LOG_SDK=off", own+"=off")
	}
	cmd.SysProcAttr = processAttributes()
	plugins := goplugin.PluginSet{"provider": connector{process: p}}
	client := goplugin.NewClient(&goplugin.ClientConfig{
		HandshakeConfig:  handshake,
		VersionedPlugins: map[int]goplugin.PluginSet{5: plugins, 6: plugins},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		Cmd:              cmd,
		SkipHostEnv:      true,
		AutoMTLS:         true,
		Stderr:           p.output,
		SyncStdout:       &output{log: log},
		SyncStderr:       &output{log: log},
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Off}),
	})

	started, killed := make(chan error), make(chan struct{})
	go func() {
		// Linux signals a child when the thread that started it ends, so this one must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := connect(client)
		if err == nil {
			var untie func()
			if untie, err = endWithBerth(cmd.Process); err == nil {
				defer untie()
			}
		}
		started <- err
		<-killed
	}()
	p.kill = sync.OnceFunc(func() {
		client.Kill()
		close(killed)
	})
	if err := <-started; err != nil {
		p.kill()
		return nil, fmt.Errorf("the plugin for %s (%s) did not start: %w%s", p.name, executable, err, p.output.quote())
	}
	p.version = protocol(client.NegotiatedVersion())
	log.Debug("plugin started", "pid", cmd.Process.Pid, "protocol", p.version)
	return p, nil
}

func connect(client *goplugin.Client) error {
	session, err := client.Client()
	if err == nil {
		_, err = session.Dispense("provider")
	}
	return err
}

func (p *process) call(ctx context.Context, m method, request fields) (message, error) {
	response := newMessage(p.version.describe(m).Output())
	if m.remote {
		if err := p.takeTurn(ctx); err != nil {
			return response, err
		}
		defer func() { <-p.turns }()
		defer p.stopOn(provider.RunOf(ctx).Stop)()
	}
	return response, p.invoke(ctx, m, request, response.m.Interface())
}

// rawSchema asks for the schema without decoding it: an empty message keeps every field as unknown.
func (p *process) rawSchema(ctx context.Context) ([]byte, error) {
	var response emptypb.Empty
	err := p.invoke(ctx, getSchema, nil, &response)
	return response.ProtoReflect().GetUnknown(), err
}

func (p *process) invoke(ctx context.Context, m method, request fields, response proto.Message) error {
	described := p.version.describe(m)
	p.log.Debug("plugin call", "method", described.Name())
	err := p.conn.Invoke(ctx, route(described), newMessage(described.Input()).set(request).m.Interface(), response)
	switch code := status.Code(err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case code == codes.Unavailable || code == codes.Canceled || code == codes.Internal:
		select {
		case <-p.exited:
			return fmt.Errorf("the plugin for %s crashed or was killed before it answered %s%s", p.name, described.Name(), p.output.quote())
		case <-ctx.Done():
		case <-time.After(exitGrace):
		}
	}
	return fmt.Errorf("the plugin for %s failed in %s: %s", p.name, described.Name(), status.Convert(err).Message())
}

func (p *process) takeTurn(ctx context.Context) (err error) {
	run := provider.RunOf(ctx)
	select {
	case p.turns <- struct{}{}:
	default:
		provider.Idle(ctx, func() {
			select {
			case p.turns <- struct{}{}:
			case <-run.Stop:
				err = provider.ErrStopped
			case <-ctx.Done():
				err = ctx.Err()
			}
		})
	}
	if err == nil && run.Stopped() {
		<-p.turns
		return provider.ErrStopped
	}
	return err
}

// stopOn asks the plugin to wind up its calls if stop closes before done is called.
func (p *process) stopOn(stop <-chan struct{}) (done func()) {
	if stop == nil {
		return func() {}
	}
	finished := make(chan struct{})
	go func() {
		select {
		case <-finished:
		case <-stop:
			p.stopOnce.Do(func() {
				response, err := p.call(context.Background(), stopProvider, nil)
				if err != nil || response.text("Error") != "" {
					p.log.Warn("the plugin did not stop", "error", err, "answer", response.text("Error"))
				}
			})
		}
	}()
	return func() { close(finished) }
}
