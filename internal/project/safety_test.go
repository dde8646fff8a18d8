package project_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"berth/internal/backend"
	"berth/internal/backend/memory"
	"berth/internal/base/environ"
	"berth/internal/engine/plan"
	"berth/internal/project"
	"berth/internal/state"
)

var oneValue = files{"value": "first", "main.tf": `
resource "terraform_data" "it" { input = file("value") }
output "it" { value = terraform_data.it.output }`}

func TestAPlanIsAppliedOnlyOnceAndOnlyIfItIsCurrent(t *testing.T) {
	p, _ := open(t, project.Options{Backend: &memory.Backend{}}, oneValue)
	onlyToShow, overtaken, current := planFor(t, p, false), planFor(t, p, true), planFor(t, p, true)
	_, err := current.Apply(project.ApplyOptions{})
	must(t, err)
	for _, planned := range []*project.Planned{onlyToShow, overtaken, current} {
		_, err := planned.Apply(project.ApplyOptions{})
		wantError(t, err, "can be applied once")
	}
}

func TestNothingUnapprovedIsApplied(t *testing.T) {
	p, env := open(t, project.Options{Backend: &memory.Backend{}}, oneValue)
	_, err := planFor(t, p, true).Apply(project.ApplyOptions{Approve: func() error { return errors.New("no") }})
	wantError(t, err, "no")
	_, err = planFor(t, p, true).Apply(project.ApplyOptions{Approve: func() error {
		write(t, env, files{"value": "edited while the question was open"})
		return nil
	}})
	wantError(t, err, "The plan is stale")
	if got := output(t, p, "it"); got != "" {
		t.Errorf("%q was applied", got)
	}
}

func TestASavedPlanIsRefusedOnceItMayBeWrong(t *testing.T) {
	for want, change := range map[string]func(*project.Project, *project.Options){
		"": func(_ *project.Project, o *project.Options) {
			write(t, o.Env, files{"main.tf": "# The plan holds its own configuration."})
		},
		"These files are not as they were": func(_ *project.Project, o *project.Options) { write(t, o.Env, files{"value": "second"}) },
		"The state has changed":            func(p *project.Project, _ *project.Options) { apply(t, p) },
		"for another state":                func(_ *project.Project, o *project.Options) { o.Backend = nil },
		"for another workspace":            func(_ *project.Project, o *project.Options) { o.Env.Vars = []string{"TF_WORKSPACE=other"} },
		"not for the sandbox":              func(_ *project.Project, o *project.Options) { o.Sandbox = true },
	} {
		options := project.Options{Backend: &memory.Backend{}, Env: environ.Env{Dir: t.TempDir()}}
		first, _ := open(t, options, oneValue)
		must(t, planFor(t, first, false).Save("saved"))
		change(first, &options)
		must(t, first.Close())

		second, _ := open(t, options, nil)
		saved, err := second.ReadPlan(t.Context(), "saved")
		must(t, err)
		planned, err := saved.Prepare()
		if want != "" {
			wantError(t, err, want)
			continue
		}
		must(t, err)
		_, err = planned.Apply(project.ApplyOptions{})
		must(t, err)
		if output(t, second, "it") != "first" {
			t.Error("the saved plan was not applied")
		}
	}
}

func TestAPlanIsNotSavedOverTheConfigurationOrState(t *testing.T) {
	p, _ := open(t, project.Options{StatePath: "kept"}, oneValue)
	apply(t, p)
	for _, path := range []string{"./main.tf", "./kept", "terraform.tfstate"} {
		wantError(t, planFor(t, p, false).Save(path), "would overwrite")
	}
}

func TestALockKeepsASecondProjectOut(t *testing.T) {
	options := project.Options{Backend: &memory.Backend{}}
	first, _ := open(t, options, oneValue)
	second, _ := open(t, options, oneValue)
	planFor(t, first, true)
	_, err := second.Plan(t.Context(), project.PlanOptions{Request: plan.Request{Mode: plan.Normal}})
	wantError(t, err, "Error acquiring the state lock")
	must(t, first.Close())
	apply(t, second)
}

// readOnly is a backend that keeps a journal, but takes no state.
type readOnly struct{ backend.Backend }

type readOnlyStore struct{ backend.Store }

func (b readOnly) Store(workspace string) (backend.Store, error) {
	store, err := b.Backend.Store(workspace)
	return readOnlyStore{store}, err
}

func (readOnlyStore) Write(context.Context, []byte) error { return errors.New("access denied") }

func TestAStateThatCannotBeStoredIsRescuedAndRecovered(t *testing.T) {
	kept := &memory.Backend{}
	failing, env := open(t, project.Options{Backend: readOnly{kept}}, oneValue)
	write(t, env, files{"errored.tfstate": "another run's"})
	_, err := planFor(t, failing, true).Apply(project.ApplyOptions{})
	wantError(t, err, "errored.2.tfstate")
	must(t, failing.Close())
	data, err := os.ReadFile(env.Path("errored.2.tfstate"))
	must(t, err)
	if rescued, err := state.Decode(data); err != nil || len(rescued.Objects) != 1 {
		t.Fatalf("the rescued state is %s, %v", data, err)
	}

	// The journal alone is enough too, and only a run that holds the lock takes it over.
	store, _ := kept.Store(backend.DefaultWorkspace)
	for _, noLock := range []bool{true, false} {
		next, _ := open(t, project.Options{Backend: kept, NoLock: noLock}, oneValue)
		for _, c := range planFor(t, next, false).Changes {
			if c.Action != plan.NoOp {
				t.Errorf("the next plan would %s %s", c.Action, c.Addr)
			}
		}
		if stored, _ := store.Read(t.Context()); (len(stored) == 0) != noLock {
			t.Errorf("with NoLock %t, the store holds %q", noLock, stored)
		}
	}
}

func TestAPushMustBeNewerAndOfTheSameLineage(t *testing.T) {
	p, env := open(t, project.Options{Backend: &memory.Backend{}}, oneValue)
	apply(t, p)
	older, err := p.State(t.Context())
	must(t, err)
	write(t, env, files{"value": "second"})
	apply(t, p)

	wantError(t, p.Push(t.Context(), older.Clone(), false), "would undo newer work")
	foreign := older.Clone()
	foreign.Lineage, foreign.Serial = "another", 100
	wantError(t, p.Push(t.Context(), foreign, false), "not the same state")
	must(t, p.Push(t.Context(), older.Clone(), true))
	if got := output(t, p, "it"); got != "first" {
		t.Errorf("after a forced push the output is %q", got)
	}
}

func TestAStateMovesOnlyWithApproval(t *testing.T) {
	p, env := open(t, project.Options{}, oneValue)
	apply(t, p)
	write(t, env, files{"backend.tf": "terraform {\n  backend \"local\" { path = \"moved\" }\n}"})
	_, err := p.Init(t.Context(), project.InitOptions{})
	wantError(t, err, "needs approval")
	_, err = p.Init(t.Context(), project.InitOptions{Backend: project.BackendChange{Approve: func(string, bool) error { return nil }}})
	must(t, err)
	if _, err := os.Stat(env.Path("moved")); err != nil || output(t, p, "it") != "first" {
		t.Errorf("the state has not moved: %v", err)
	}
}

func TestAWorkspaceThatRecordsObjectsIsDeletedOnlyByForce(t *testing.T) {
	p, _ := open(t, project.Options{Backend: &memory.Backend{}}, oneValue)
	workspaces := func() *project.Workspaces {
		listed, err := p.Workspaces(t.Context())
		must(t, err)
		return listed
	}
	must(t, workspaces().Create("test", nil))
	apply(t, p)
	must(t, workspaces().Select(backend.DefaultWorkspace))
	wantError(t, workspaces().Delete("test", false), "not empty")
	must(t, workspaces().Delete("test", true))
	if names := workspaces().Names; len(names) != 1 {
		t.Errorf("the workspaces are %v", names)
	}
}

func TestForgettingWhatIsNotThereIsRefused(t *testing.T) {
	p, _ := open(t, project.Options{Backend: &memory.Backend{}}, oneValue)
	apply(t, p)
	_, err := p.Forget(t.Context(), []string{"terraform_data.it", "terraform_data.other"}, false)
	wantError(t, err, "No matching objects found")
	if !planFor(t, p, false).Empty() {
		t.Error("the address that did match was forgotten")
	}
}
