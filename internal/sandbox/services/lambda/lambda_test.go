package lambda_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

func TestAFunctionLagsAndRefusesDuplicates(t *testing.T) {
	ctx, clock, name := t.Context(), &sandboxtest.Clock{}, new("notify")
	server := sandboxtest.Start(t, sandbox.Options{Now: clock.Now})
	client := lambda.NewFromConfig(server.Config)
	role, err := iam.NewFromConfig(server.Config).CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: new(
		`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"lambda.amazonaws.com"}}]}`)})
	if err != nil {
		t.Fatal(err)
	}
	create := func() error {
		_, err := client.CreateFunction(ctx, &lambda.CreateFunctionInput{
			FunctionName: name, Role: role.Role.Arn, PackageType: "Image",
			Code: &types.FunctionCode{ImageUri: new("123456789012.dkr.ecr.us-west-2.amazonaws.com/notify:1")},
		})
		return err
	}
	update := func() error {
		_, err := client.UpdateFunctionConfiguration(ctx, &lambda.UpdateFunctionConfigurationInput{FunctionName: name, Description: name})
		return err
	}
	permit := func() error {
		_, err := client.AddPermission(ctx,
			&lambda.AddPermissionInput{FunctionName: name, StatementId: new("events"), Action: new("lambda:InvokeFunction"), Principal: new("events.amazonaws.com")})
		return err
	}
	wait := func() error { clock.Advance(time.Second); return nil }
	const conflict = "ResourceConflictException"
	for i, step := range []struct {
		do             func() error
		code, fragment string
	}{
		{permit, "ResourceNotFoundException", "Function not found"},
		{create, "InvalidParameterValueException", "cannot be assumed by Lambda"},
		{do: wait}, {do: create},
		{create, conflict, "Function already exist"},
		{update, conflict, "state: Pending"},
		{do: wait}, {do: update},
		{update, conflict, "An update is in progress"},
		{do: wait}, {do: permit},
		{permit, conflict, "The statement id (events) provided already exists"},
	} {
		if err := step.do(); step.code != "" {
			sandboxtest.WantError(t, err, step.code, step.fragment)
		} else if err != nil {
			t.Fatalf("step %d: %v", i, err)
		}
	}
}
