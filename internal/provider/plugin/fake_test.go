package plugin_test

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// The test binary doubles as a protocol 6 plugin, and as a host that never closes its plugin.
const (
	roleVariable  = "BERTH_TEST_ROLE"
	diaryVariable = "BERTH_TEST_DIARY"
)

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "plugin":
		note("start " + strconv.Itoa(os.Getpid()))
		if err := tf6server.Serve("example.com/test/fake", func() tfprotov6.ProviderServer { return &fake{stopped: make(chan struct{})} }); err != nil {
			os.Exit(1)
		}
	case "broken":
		fmt.Fprint(os.Stderr, "missing library libfake")
		os.Exit(3)
	case "host":
		hostForEver()
	default:
		os.Exit(m.Run())
	}
}

// note tells the test what the plugin was asked.
func note(line string) {
	if diary, err := os.OpenFile(os.Getenv(diaryVariable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(diary, line)
		_ = diary.Close()
	}
}

// fake manages fake_thing, whose name says how a call should go.
type fake struct {
	tfprotov6.ProviderServer
	label   string
	stopped chan struct{}
}

var (
	labelType = cty.Object(map[string]cty.Type{"label": cty.String})
	thingType = cty.Object(map[string]cty.Type{
		"id": cty.String, "name": cty.String, "rules": cty.List(cty.Object(map[string]cty.Type{"port": cty.Number})),
	})
)

func thing(id cty.Value, name string) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"id": id, "name": cty.StringVal(name), "rules": cty.NullVal(thingType.AttributeType("rules"))})
}

func labelled(label string) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"label": cty.StringVal(label)})
}

func pack(value cty.Value) *tfprotov6.DynamicValue {
	encoded, err := msgpack.Marshal(value, value.Type())
	if err != nil {
		panic(err)
	}
	return &tfprotov6.DynamicValue{MsgPack: encoded}
}

func unpack(encoded *tfprotov6.DynamicValue, ty cty.Type) cty.Value {
	value, err := msgpack.Unmarshal(encoded.MsgPack, ty)
	if err != nil {
		panic(err)
	}
	return value
}

func nameIn(encoded *tfprotov6.DynamicValue) string {
	if value := unpack(encoded, thingType); !value.IsNull() {
		return value.GetAttr("name").AsString()
	}
	return ""
}

func refusal(summary string) []*tfprotov6.Diagnostic {
	return []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityError, Summary: summary}}
}

func (*fake) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	note("schema")
	label := &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{Attributes: []*tfprotov6.SchemaAttribute{{Name: "label", Type: tftypes.String, Optional: true}}}}
	return &tfprotov6.GetProviderSchemaResponse{
		ServerCapabilities: &tfprotov6.ServerCapabilities{MoveResourceState: true, PlanDestroy: true},
		Provider:           label,
		ResourceSchemas: map[string]*tfprotov6.Schema{"fake_thing": {Version: 2, Block: &tfprotov6.SchemaBlock{Attributes: []*tfprotov6.SchemaAttribute{
			{Name: "id", Type: tftypes.String, Computed: true},
			{Name: "name", Type: tftypes.String, Required: true},
			{Name: "rules", Optional: true, NestedType: &tfprotov6.SchemaObject{
				Nesting:    tfprotov6.SchemaObjectNestingModeList,
				Attributes: []*tfprotov6.SchemaAttribute{{Name: "port", Type: tftypes.Number, Required: true, Sensitive: true}},
			}},
		}}}},
		DataSourceSchemas:        map[string]*tfprotov6.Schema{"fake_label": label},
		EphemeralResourceSchemas: map[string]*tfprotov6.Schema{"fake_lease": label},
		Functions: map[string]*tfprotov6.Function{"shout": {
			VariadicParameter: &tfprotov6.FunctionParameter{Name: "words", Type: tftypes.String},
			Return:            &tfprotov6.FunctionReturn{Type: tftypes.String},
		}},
	}, nil
}

func (f *fake) ConfigureProvider(_ context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	f.label = unpack(req.Config, labelType).GetAttr("label").AsString()
	return &tfprotov6.ConfigureProviderResponse{}, nil
}

func (f *fake) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	close(f.stopped)
	return &tfprotov6.StopProviderResponse{}, nil
}

func (*fake) ValidateResourceConfig(context.Context, *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: []*tfprotov6.Diagnostic{{
		Severity: tfprotov6.DiagnosticSeverityWarning, Summary: "Odd port",
		Attribute: tftypes.NewAttributePath().WithAttributeName("rules").WithElementKeyInt(0).WithAttributeName("port"),
	}}}, nil
}

func (*fake) UpgradeResourceState(_ context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	return &tfprotov6.UpgradeResourceStateResponse{
		UpgradedState: pack(thing(cty.StringVal("1"), fmt.Sprintf("v%d %s%s", req.Version, req.RawState.JSON, req.RawState.Flatmap["title"]))),
	}, nil
}

func (*fake) ReadResource(_ context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	switch nameIn(req.CurrentState) {
	case "gone":
		return &tfprotov6.ReadResourceResponse{NewState: pack(cty.NullVal(thingType))}, nil
	case "silent":
		return &tfprotov6.ReadResourceResponse{}, nil
	case "garbled":
		return &tfprotov6.ReadResourceResponse{NewState: pack(cty.True)}, nil
	}
	return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState, Private: append(req.Private, " read"...)}, nil
}

func (*fake) PlanResourceChange(_ context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	return &tfprotov6.PlanResourceChangeResponse{
		PlannedState: req.ProposedNewState, PlannedPrivate: append(req.PriorPrivate, " planned"...),
		RequiresReplace: []*tftypes.AttributePath{tftypes.NewAttributePath().WithAttributeName("name")},
	}, nil
}

func (f *fake) ApplyResourceChange(_ context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	name := nameIn(req.PlannedState)
	response := &tfprotov6.ApplyResourceChangeResponse{NewState: pack(thing(cty.StringVal("1"), name)), Private: append(req.PlannedPrivate, " applied"...)}
	switch name {
	case "crash":
		panic("the fake gave up")
	case "slow":
		note("waiting")
		<-f.stopped
		response.Diagnostics = refusal("Stopped half way")
	}
	return response, nil
}

func (*fake) ImportResourceState(_ context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	return &tfprotov6.ImportResourceStateResponse{ImportedResources: []*tfprotov6.ImportedResource{
		{TypeName: req.TypeName, State: pack(thing(cty.StringVal(req.ID), "found")), Private: []byte("imported")},
	}}, nil
}

func (*fake) MoveResourceState(_ context.Context, req *tfprotov6.MoveResourceStateRequest) (*tfprotov6.MoveResourceStateResponse, error) {
	name := fmt.Sprintf("%s %s v%d %s", req.SourceProviderAddress, req.SourceTypeName, req.SourceSchemaVersion, req.SourceState.JSON)
	return &tfprotov6.MoveResourceStateResponse{TargetState: pack(thing(cty.StringVal("1"), name)), TargetPrivate: req.SourcePrivate}, nil
}

func (f *fake) ReadDataSource(context.Context, *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	return &tfprotov6.ReadDataSourceResponse{State: pack(labelled(f.label))}, nil
}

func (*fake) OpenEphemeralResource(context.Context, *tfprotov6.OpenEphemeralResourceRequest) (*tfprotov6.OpenEphemeralResourceResponse, error) {
	return &tfprotov6.OpenEphemeralResourceResponse{Result: pack(labelled("secret")), Private: []byte("first"), RenewAt: time.Now()}, nil
}

func (*fake) RenewEphemeralResource(_ context.Context, req *tfprotov6.RenewEphemeralResourceRequest) (*tfprotov6.RenewEphemeralResourceResponse, error) {
	note("renew " + string(req.Private))
	return &tfprotov6.RenewEphemeralResourceResponse{Private: []byte("second")}, nil
}

func (*fake) CloseEphemeralResource(_ context.Context, req *tfprotov6.CloseEphemeralResourceRequest) (*tfprotov6.CloseEphemeralResourceResponse, error) {
	note("close " + string(req.Private))
	return &tfprotov6.CloseEphemeralResourceResponse{}, nil
}

func (*fake) CallFunction(_ context.Context, req *tfprotov6.CallFunctionRequest) (*tfprotov6.CallFunctionResponse, error) {
	var words []string
	for i, argument := range req.Arguments {
		if words = append(words, unpack(argument, cty.String).AsString()); words[i] == "" {
			return &tfprotov6.CallFunctionResponse{Error: &tfprotov6.FunctionError{Text: "say something", FunctionArgument: new(int64(i))}}, nil
		}
	}
	return &tfprotov6.CallFunctionResponse{Result: pack(cty.StringVal(strings.ToUpper(strings.Join(words, " "))))}, nil
}
