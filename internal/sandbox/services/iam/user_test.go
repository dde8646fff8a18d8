package iam_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

func TestAUserHasTwoKeysAtMostAndOutlivesThem(t *testing.T) {
	ctx, name := t.Context(), new("deploy")
	client := iam.NewFromConfig(sandboxtest.Start(t, sandbox.Options{}).Config)
	if _, err := client.CreateUser(ctx, &iam.CreateUserInput{UserName: name}); err != nil {
		t.Fatal(err)
	}
	_, err := client.CreateUser(ctx, &iam.CreateUserInput{UserName: new("DEPLOY")})
	sandboxtest.WantError(t, err, "EntityAlreadyExists", "DEPLOY")
	for range 2 {
		if _, err := client.CreateAccessKey(ctx, &iam.CreateAccessKeyInput{UserName: name}); err != nil {
			t.Fatal(err)
		}
	}
	_, err = client.CreateAccessKey(ctx, &iam.CreateAccessKeyInput{UserName: name})
	sandboxtest.WantError(t, err, "LimitExceeded", "AccessKeysPerUser")
	_, err = client.DeleteUser(ctx, &iam.DeleteUserInput{UserName: name})
	sandboxtest.WantError(t, err, "DeleteConflict", "access keys")
}

func TestAnAttachmentHoldsItsUserAndItsPolicy(t *testing.T) {
	_, _, call := start(t)
	const attachment = `{"UserName": "deploy", "PolicyArn": "arn:aws:iam::123456789012:policy/own"}`
	check(t, call("CreateUser", `{"UserName": "deploy"}`), "")
	check(t, call("CreatePolicy", `{"PolicyName": "own", "PolicyDocument": %q}`, grants), "")
	check(t, call("AttachUserPolicy", attachment), "")
	check(t, call("DeleteUser", `{"UserName": "deploy"}`), "DeleteConflict")
	check(t, call("DeletePolicy", `{"PolicyArn": "arn:aws:iam::123456789012:policy/own"}`), "DeleteConflict")
	check(t, call("DetachUserPolicy", attachment), "")
	check(t, call("DetachUserPolicy", attachment), "NoSuchEntity")
	check(t, call("DeleteUser", `{"UserName": "deploy"}`), "")
}
