// Package sts models the Security Token Service.
package sts

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/aws-sdk-go-v2/service/sts/schemas"
	"github.com/aws/aws-sdk-go-v2/service/sts/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/wire"
)

// Service declares the model.
func Service() cloud.Service {
	return cloud.Service{
		Name: "sts",
		API:  wire.API{Protocol: wire.Query, Schema: schemas.AWSSecurityTokenServiceV20110615},
		Operations: []cloud.Operation{
			cloud.Read(getCallerIdentity),
			cloud.Write(assumeRole, "RoleArn", "RoleSessionName"),
		},
		Limits: []cloud.Limit{{Operations: []string{"*"}, Burst: 600, PerSecond: 600}},
	}
}

type identity struct {
	ARN, UserID string
	Expires     time.Time
}

type sessions struct {
	ByAccessKey map[string]identity
	// RoleIDs keeps a role's id the same in all its sessions.
	RoleIDs map[string]string
}

var store = cloud.Global("sts", func(*cloud.Call) *sessions {
	return &sessions{ByAccessKey: map[string]identity{}, RoleIDs: map[string]string{}}
})

// caller is the session that signed the call. Any other key belongs to the account's one user.
func caller(c *cloud.Call) (who identity, isSession bool, err error) {
	if strings.HasPrefix(c.AccessKey, "ASIA") {
		if who, isSession = store.In(c).ByAccessKey[c.AccessKey]; isSession && c.Reached(who.Expires) {
			err = c.Error("ExpiredToken", "The security token included in the request is expired").WithStatus(http.StatusForbidden)
		}
	}
	if !isSession {
		who = identity{ARN: c.GlobalARN("iam", "user/sandbox"), UserID: "AIDABERTHSANDBOXUSER2"}
	}
	return who, isSession, err
}

func getCallerIdentity(c *cloud.Call, _ *sts.GetCallerIdentityInput) (*sts.GetCallerIdentityOutput, error) {
	who, _, err := caller(c)
	if err != nil {
		return nil, err
	}
	return &sts.GetCallerIdentityOutput{Account: &c.AccountID, Arn: &who.ARN, UserId: &who.UserID}, nil
}

// assumeRole takes every role of the account to exist and to trust the caller,
// since a configuration assumes its role before it can create anything.
func assumeRole(c *cloud.Call, in *sts.AssumeRoleInput) (*sts.AssumeRoleOutput, error) {
	who, chained, err := caller(c)
	if err := cmp.Or(err, checkAssumeRole(c, in), checkSessionTags(c, in), checkSessionPolicies(c, in)); err != nil {
		return nil, err
	}
	role, err := arn.Parse(*in.RoleArn)
	if err != nil {
		return nil, c.Invalid("%s is invalid", *in.RoleArn)
	}
	if !strings.HasPrefix(*in.RoleArn, c.GlobalARN("iam", "role/")) || strings.HasSuffix(role.Resource, "/") {
		return nil, c.Error("AccessDenied",
			"User: %s is not authorized to perform: sts:AssumeRole on resource: %s. The sandbox has only the roles of account %s.",
			who.ARN, *in.RoleArn, c.AccountID).WithStatus(http.StatusForbidden)
	}
	duration := cmp.Or(time.Duration(aws.ToInt32(in.DurationSeconds))*time.Second, time.Hour)
	if chained && duration > time.Hour {
		return nil, c.Invalid("The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.")
	}

	s := store.In(c)
	maps.DeleteFunc(s.ByAccessKey, func(_ string, old identity) bool { return c.Reached(old.Expires.Add(24 * time.Hour)) })
	name := path.Base(role.Resource)
	s.RoleIDs[name] = cmp.Or(s.RoleIDs[name], c.UniqueID("AROA"))
	session := identity{
		ARN:     c.GlobalARN("sts", "assumed-role/"+name+"/"+*in.RoleSessionName),
		UserID:  s.RoleIDs[name] + ":" + *in.RoleSessionName,
		Expires: c.Now.Add(duration).Truncate(time.Second),
	}
	key := c.UniqueID("ASIA")[:20]
	s.ByAccessKey[key] = session
	return &sts.AssumeRoleOutput{
		AssumedRoleUser: &types.AssumedRoleUser{Arn: &session.ARN, AssumedRoleId: &session.UserID},
		Credentials: &types.Credentials{
			AccessKeyId:     &key,
			SecretAccessKey: new(c.Hex(40)),
			SessionToken:    new(c.Hex(max(356, int(aws.ToInt32(in.MinimumSessionTokenSize))))),
			Expiration:      &session.Expires,
		},
		SourceIdentity: in.SourceIdentity,
	}, nil
}

func checkAssumeRole(c *cloud.Call, in *sts.AssumeRoleInput) error {
	text := func(parameter string, value *string, least, most int, pattern string) error {
		return cmp.Or(c.Length(parameter, value, least, most), c.Pattern(parameter, value, pattern))
	}
	return cmp.Or(
		c.Length("roleArn", in.RoleArn, 20, 2048),
		text("roleSessionName", in.RoleSessionName, 2, 64, `[\w+=,.@-]*`),
		text("externalId", in.ExternalId, 2, 1224, `[\w+=,.@:\/-]*`),
		text("serialNumber", in.SerialNumber, 9, 256, `[\w+=/:,.@-]*`),
		text("tokenCode", in.TokenCode, 6, 6, `[\d]*`),
		text("sourceIdentity", in.SourceIdentity, 2, 64, `[\w+=,.@-]*`),
		c.Range("durationSeconds", in.DurationSeconds, 900, 43200),
		c.Range("minimumSessionTokenSize", in.MinimumSessionTokenSize, 0, 4096),
		c.Count("providedContexts", len(in.ProvidedContexts), 0, 5),
	)
}

func checkSessionTags(c *cloud.Call, in *sts.AssumeRoleInput) error {
	if err := cmp.Or(c.Count("tags", len(in.Tags), 0, 50), c.Count("transitiveTagKeys", len(in.TransitiveTagKeys), 0, 50)); err != nil {
		return err
	}
	var keys []string
	for _, tag := range in.Tags {
		if err := cmp.Or(c.Require(tag, "Key", "Value"), c.CheckTag(tag.Key, tag.Value)); err != nil {
			return err
		}
		key := strings.ToLower(*tag.Key)
		if slices.Contains(keys, key) {
			return c.Error("InvalidParameterValue", "Duplicate tag keys found. Please note that Tag keys are case insensitive.")
		}
		keys = append(keys, key)
	}
	for _, key := range in.TransitiveTagKeys {
		if !slices.Contains(keys, strings.ToLower(key)) {
			return c.Error("InvalidParameterValue", "The specified transitive tag key must be included in the requested tags.")
		}
	}
	return nil
}

func checkSessionPolicies(c *cloud.Call, in *sts.AssumeRoleInput) error {
	if err := cmp.Or(
		c.Count("policyArns", len(in.PolicyArns), 0, 10),
		c.Length("policy", in.Policy, 1, 2048),
		c.Pattern("policy", in.Policy, `[\t\n\r\x20-\xFF]+`),
	); err != nil {
		return err
	}
	for _, policy := range in.PolicyArns {
		if err := c.Length("policyArns.member.arn", policy.Arn, 20, 2048); err != nil {
			return err
		}
	}
	var policy struct{ Statement json.RawMessage }
	if in.Policy != nil && (json.Unmarshal([]byte(*in.Policy), &policy) != nil || policy.Statement == nil) {
		return &types.MalformedPolicyDocumentException{Message: cloud.Message("Syntax errors in policy.")}
	}
	return nil
}
