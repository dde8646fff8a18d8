package kms_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"berth/internal/sandbox"
	"berth/internal/sandbox/sandboxtest"
)

func TestAKeyAndItsAliasLastUntilTheWaitingPeriodEnds(t *testing.T) {
	ctx, clock, name := t.Context(), &sandboxtest.Clock{}, new("alias/app")
	client := kms.NewFromConfig(sandboxtest.Start(t, sandbox.Options{Now: clock.Now}).Config)
	made, err := client.CreateKey(ctx, &kms.CreateKeyInput{})
	if err != nil {
		t.Fatal(err)
	}
	id := made.KeyMetadata.KeyId
	if _, err = client.CreateAlias(ctx, &kms.CreateAliasInput{AliasName: name, TargetKeyId: id}); err != nil {
		t.Fatal(err)
	}
	_, err = client.CreateAlias(ctx, &kms.CreateAliasInput{AliasName: name, TargetKeyId: id})
	sandboxtest.WantError(t, err, "AlreadyExistsException", *name)
	_, err = client.ScheduleKeyDeletion(ctx, &kms.ScheduleKeyDeletionInput{KeyId: id, PendingWindowInDays: aws.Int32(6)})
	sandboxtest.WantError(t, err, "ValidationException", "pendingWindowInDays")

	if _, err = client.ScheduleKeyDeletion(ctx, &kms.ScheduleKeyDeletionInput{KeyId: id, PendingWindowInDays: aws.Int32(7)}); err != nil {
		t.Fatal(err)
	}
	_, err = client.EnableKey(ctx, &kms.EnableKeyInput{KeyId: id})
	sandboxtest.WantError(t, err, "KMSInvalidStateException", "pending deletion")
	if found, err := client.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: name}); err != nil || found.KeyMetadata.KeyState != "PendingDeletion" {
		t.Fatalf("got %+v, %v; want the key, pending deletion", found, err)
	}
	clock.Advance(7 * 24 * time.Hour)
	_, err = client.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: name})
	sandboxtest.WantError(t, err, "NotFoundException", *name)
}

func TestAWSsOwnKeysCanOnlyBeRead(t *testing.T) {
	client := kms.NewFromConfig(sandboxtest.Start(t, sandbox.Options{}).Config)
	found, err := client.DescribeKey(t.Context(), &kms.DescribeKeyInput{KeyId: new("alias/aws/secretsmanager")})
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.DisableKey(t.Context(), &kms.DisableKeyInput{KeyId: found.KeyMetadata.KeyId})
	sandboxtest.WantError(t, err, "AccessDeniedException", "managed by AWS")
}
