package types

import (
	"net/http"
	"slices"
	"testing"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
	"berth/test/drive"
	"berth/test/peers"
)

// A policy that lets the official provider plan must let berth plan too, whatever batch calls it would prefer.
func TestPlanNeedsNoMorePermissions(t *testing.T) {
	peers.NeedLong(t)
	for _, r := range rows(t) {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			dir, server := t.TempDir(), sandboxtest.Start(t, sandbox.Options{})
			ours, _ := steps(drive.Berth(t, dir, server.URL))
			theirs, _ := steps(drive.Peer(t, "tofu", dir, server.URL))
			operations := func(tool drive.Tool) (made []sandbox.Fault) {
				before := len(server.Calls())
				tool.Run("plan")
				for _, call := range server.Calls()[before:] {
					made = append(made, sandbox.Fault{Service: call.Service, Operation: call.Operation, Effect: sandbox.Fail, Code: "AccessDeniedException", Status: http.StatusForbidden})
				}
				return made
			}
			r.install(ours)
			theirs.Run("init")
			ours.Apply()
			allowed := operations(theirs)
			server.Inject(slices.DeleteFunc(operations(ours), func(denial sandbox.Fault) bool { return slices.Contains(allowed, denial) }), 0)
			ours.Quiet()
		})
	}
}
