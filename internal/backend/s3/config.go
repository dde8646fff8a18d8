// Package s3 keeps state in an S3 bucket, laid out and locked as Terraform and OpenTofu do it.
package s3

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/aws/model"
	"berth/internal/aws/session"
	"berth/internal/backend"
	"berth/internal/lang/schema"
)

// Schema is the shape of the backend's block, with the older names that Terraform and OpenTofu still take.
func Schema() *schema.Block {
	texts, tags := cty.List(cty.String), cty.Map(cty.String)
	block := backend.Declare(map[string]cty.Type{
		`bucket key region workspace_key_prefix acl kms_key_id sse_customer_key dynamodb_table lock_table
		endpoint dynamodb_endpoint iam_endpoint sts_endpoint sts_region access_key secret_key token profile shared_credentials_file
		role_arn session_name external_id assume_role_policy retry_mode custom_ca_bundle http_proxy https_proxy no_proxy
		ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode`: cty.String,
		`encrypt use_lockfile use_path_style force_path_style skip_s3_checksum insecure use_dualstack_endpoint use_fips_endpoint
		skip_credentials_validation skip_metadata_api_check skip_region_validation skip_requesting_account_id`: cty.Bool,
		"max_retries assume_role_duration_seconds":                                                          cty.Number,
		"shared_credentials_files shared_config_files":                                                      texts,
		"allowed_account_ids forbidden_account_ids assume_role_policy_arns assume_role_transitive_tag_keys": cty.Set(cty.String),
		"state_tags lock_tags assume_role_tags":                                                             tags,
	})
	for name, object := range map[string]map[string]cty.Type{
		"endpoints": {"s3 dynamodb iam sts sso": cty.String},
		"assume_role": {"role_arn duration external_id policy session_name source_identity": cty.String,
			"policy_arns transitive_tag_keys": cty.Set(cty.String), "tags": tags},
		"assume_role_with_web_identity": {"role_arn duration policy session_name web_identity_token web_identity_token_file": cty.String,
			"policy_arns": cty.Set(cty.String)},
	} {
		block.Attributes[name] = &schema.Attribute{Optional: true, Nested: &schema.NestedAttributes{Nesting: schema.Single, Object: backend.Declare(object)}}
	}
	for _, name := range []string{"secret_key", "token", "sse_customer_key"} {
		block.Attributes[name].Sensitive = true
	}
	block.Attributes["assume_role_with_web_identity"].Nested.Object.Attributes["web_identity_token"].Sensitive = true
	return block
}

// Open checks the arguments and finds credentials.
func Open(ctx context.Context, a backend.Arguments, options session.Options) (*Backend, error) {
	b := &Backend{
		bucket: a.Text("bucket"), key: a.Text("key"), prefix: "env:",
		table: cmp.Or(a.Text("dynamodb_table"), a.Text("lock_table")), lockFile: a.Flag("use_lockfile"),
		encrypt: a.Flag("encrypt"), acl: a.Text("acl"), kmsKey: a.Text("kms_key_id"), customerKey: a.Text("sse_customer_key", "AWS_SSE_CUSTOMER_KEY"),
		stateTags: a.Map("state_tags"), lockTags: a.Map("lock_tags"), checksums: !a.Flag("skip_s3_checksum"), notify: options.Notify,
	}
	if a.Get("workspace_key_prefix").Set() {
		b.prefix = a.Text("workspace_key_prefix")
	}
	if err := b.check(a); err != nil {
		return nil, err
	}
	s, err := session.Open(ctx, settings(a), options)
	if err != nil {
		return nil, err
	}
	b.objects = s3.NewFromConfig(s.Config(session.Service{"s3"}, s.Region), func(o *s3.Options) {
		o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = a.Flag("use_path_style") || a.Flag("force_path_style"), true
		if !b.checksums {
			o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
		}
	})
	b.items = dynamodb.NewFromConfig(s.Config(session.Service{"dynamodb"}, s.Region))
	return b, nil
}

func (b *Backend) check(a backend.Arguments) error {
	key, err := base64.StdEncoding.DecodeString(b.customerKey)
	switch {
	case b.bucket == "" || b.key == "":
		return errors.New(`bucket and key are required. Set them in the backend block, or with "berth init -backend-config"`)
	case strings.HasPrefix(b.key, "/") || strings.HasSuffix(b.key, "/") || strings.HasPrefix(b.prefix, "/") || strings.HasSuffix(b.prefix, "/"):
		return errors.New("key and workspace_key_prefix must not start or end with a slash")
	case b.customerKey != "" && b.kmsKey != "":
		return errors.New("kms_key_id and sse_customer_key cannot be combined")
	case b.customerKey != "" && (err != nil || len(key) != 32):
		return errors.New("sse_customer_key must be 32 bytes in base64")
	case a.Get("assume_role").Set() && a.Text("role_arn") != "":
		return errors.New("role_arn and assume_role cannot be combined. Keep assume_role")
	case a.Get("endpoints").Text("sso") != "":
		return errors.New("berth does not support endpoints.sso. Set AWS_ENDPOINT_URL_SSO instead")
	}
	for _, name := range []string{"assume_role", "assume_role_with_web_identity"} {
		if text := a.Get(name).Text("duration"); text != "" {
			if err := session.Duration("").Check(text); err != nil {
				return fmt.Errorf("%s.duration is not valid: %w", name, err)
			}
		}
	}
	return nil
}

func settings(a backend.Arguments) session.Settings {
	s := session.Settings{
		Region: a.Text("region"), Profile: a.Text("profile"), AccessKey: a.Text("access_key"), SecretKey: a.Text("secret_key"), Token: a.Text("token"),
		SharedConfigFiles: a.List("shared_config_files"), SharedCredentialsFiles: a.List("shared_credentials_files"), STSRegion: a.Text("sts_region"),
		MetadataEndpoint: a.Text("ec2_metadata_service_endpoint"), MetadataEndpointMode: a.Text("ec2_metadata_service_endpoint_mode"),
		AllowedAccountIDs: a.List("allowed_account_ids"), ForbiddenAccountIDs: a.List("forbidden_account_ids"),
		SkipRegionValidation: a.Flag("skip_region_validation"), CustomCABundle: a.Text("custom_ca_bundle"),
		NoProxy: a.Text("no_proxy"), Insecure: a.Flag("insecure"),
		RetryMode: aws.RetryMode(a.Text("retry_mode")), DualStack: a.Flag("use_dualstack_endpoint"), FIPS: a.Flag("use_fips_endpoint"),
		// The first call to S3 tests the credentials as well as STS would, so that call is always skipped unless an account guard needs it.
		SkipCredentialsValidation: true, SkipRequestingAccountID: true,
		MaxRetries: aws.Int32(6), Endpoints: map[string]string{},
	}
	if file := a.Text("shared_credentials_file"); file != "" {
		s.SharedCredentialsFiles = append(s.SharedCredentialsFiles, file)
	}
	if a.Get("skip_metadata_api_check").Set() {
		s.SkipMetadataAPICheck = model.Switch(strconv.FormatBool(a.Flag("skip_metadata_api_check")))
	}
	if retries, set := a.Number("max_retries"); set {
		s.MaxRetries = aws.Int32(int32(retries))
	}
	for name, proxy := range map[string]**string{"http_proxy": &s.HTTPProxy, "https_proxy": &s.HTTPSProxy} {
		if a.Get(name).Set() {
			*proxy = aws.String(a.Text(name))
		}
	}
	for service, older := range map[string]string{"s3": "endpoint", "dynamodb": "dynamodb_endpoint", "sts": "sts_endpoint", "iam": "iam_endpoint"} {
		url := cmp.Or(a.Get("endpoints").Text(service),
			a.Text(older, "AWS_ENDPOINT_URL_"+strings.ToUpper(service), "AWS_"+strings.ToUpper(service)+"_ENDPOINT"))
		if url != "" && !strings.Contains(url, "://") {
			url = "https://" + url
		}
		s.Endpoints[service] = url
	}
	addRoles(&s, a)
	return s
}

func addRoles(s *session.Settings, a backend.Arguments) {
	if role := a.Get("assume_role"); role.Set() {
		s.AssumeRole = []session.AssumeRole{{
			RoleARN: role.Text("role_arn"), SessionName: role.Text("session_name"),
			Duration: session.Duration(role.Text("duration")), ExternalID: role.Text("external_id"),
			Policy: role.Text("policy"), PolicyARNs: role.List("policy_arns"), SourceIdentity: role.Text("source_identity"),
			Tags: role.Map("tags"), TransitiveTagKeys: role.List("transitive_tag_keys"),
		}}
	} else if a.Text("role_arn") != "" {
		s.AssumeRole = []session.AssumeRole{{
			RoleARN: a.Text("role_arn"), SessionName: a.Text("session_name"), ExternalID: a.Text("external_id"), Policy: a.Text("assume_role_policy"),
			PolicyARNs: a.List("assume_role_policy_arns"), Tags: a.Map("assume_role_tags"), TransitiveTagKeys: a.List("assume_role_transitive_tag_keys"),
		}}
		if seconds, set := a.Number("assume_role_duration_seconds"); set {
			s.AssumeRole[0].Duration = session.Duration(strconv.Itoa(seconds) + "s")
		}
	}
	if role := a.Get("assume_role_with_web_identity"); role.Set() {
		identity := session.WebIdentity{
			RoleARN: role.Text("role_arn", "AWS_ROLE_ARN"), SessionName: role.Text("session_name", "AWS_ROLE_SESSION_NAME"),
			Duration: session.Duration(role.Text("duration")),
			Policy:   role.Text("policy"), PolicyARNs: role.List("policy_arns"), Token: role.Text("web_identity_token", "AWS_WEB_IDENTITY_TOKEN"),
		}
		if identity.Token == "" {
			identity.TokenFile = role.Text("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE")
		}
		s.WebIdentity = []session.WebIdentity{identity}
	}
}
