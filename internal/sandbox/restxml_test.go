package sandbox_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/schemas"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"berth/internal/sandbox"
	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/sandboxtest"
	"berth/internal/sandbox/wire"
)

type object struct {
	Body     []byte
	Type     *string
	Metadata map[string]string
	Modified time.Time
}

type bucket struct {
	Objects map[string]object
	Policy  *string
	Grants  []types.Grant
}

var buckets = cloud.Global("buckets", func(*cloud.Call) *map[string]*bucket { return &map[string]*bucket{} })

func bucketNamed(c *cloud.Call, name *string) *bucket {
	all := *buckets.In(c)
	if all[*name] == nil {
		all[*name] = &bucket{Objects: map[string]object{}}
	}
	return all[*name]
}

func putObject(c *cloud.Call, in *s3.PutObjectInput) (*s3.PutObjectOutput, error) {
	body, err := io.ReadAll(in.Body)
	bucketNamed(c, in.Bucket).Objects[*in.Key] = object{body, in.ContentType, in.Metadata, c.Now}
	return &s3.PutObjectOutput{Size: new(int64(len(body)))}, err
}

func getObject(c *cloud.Call, in *s3.GetObjectInput) (*s3.GetObjectOutput, error) {
	o, ok := bucketNamed(c, in.Bucket).Objects[*in.Key]
	switch {
	case !ok:
		return nil, &types.NoSuchKey{Message: new("no <" + *in.Key + ">")}
	case in.IfUnmodifiedSince != nil && o.Modified.After(*in.IfUnmodifiedSince):
		return nil, c.Error("PreconditionFailed", "It was modified.").WithStatus(http.StatusPreconditionFailed)
	}
	return &s3.GetObjectOutput{Body: io.NopCloser(bytes.NewReader(o.Body)), ContentType: o.Type, Metadata: o.Metadata, LastModified: &o.Modified}, nil
}

func listObjects(c *cloud.Call, in *s3.ListObjectsV2Input) (*s3.ListObjectsV2Output, error) {
	out, objects := &s3.ListObjectsV2Output{MaxKeys: in.MaxKeys}, bucketNamed(c, in.Bucket).Objects
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		if strings.HasPrefix(key, aws.ToString(in.Prefix)) {
			out.Contents = append(out.Contents, types.Object{Key: &key, LastModified: new(objects[key].Modified)})
		}
	}
	return out, nil
}

func deleteObjects(c *cloud.Call, in *s3.DeleteObjectsInput) (*s3.DeleteObjectsOutput, error) {
	for _, o := range in.Delete.Objects {
		delete(bucketNamed(c, in.Bucket).Objects, *o.Key)
	}
	return nil, nil
}

func putPolicy(c *cloud.Call, in *s3.PutBucketPolicyInput) (*s3.PutBucketPolicyOutput, error) {
	bucketNamed(c, in.Bucket).Policy = in.Policy
	return nil, nil
}

func getPolicy(c *cloud.Call, in *s3.GetBucketPolicyInput) (*s3.GetBucketPolicyOutput, error) {
	return &s3.GetBucketPolicyOutput{Policy: bucketNamed(c, in.Bucket).Policy}, nil
}

func putACL(c *cloud.Call, in *s3.PutBucketAclInput) (*s3.PutBucketAclOutput, error) {
	bucketNamed(c, in.Bucket).Grants = in.AccessControlPolicy.Grants
	return nil, nil
}

func getACL(c *cloud.Call, in *s3.GetBucketAclInput) (*s3.GetBucketAclOutput, error) {
	return &s3.GetBucketAclOutput{Grants: bucketNamed(c, in.Bucket).Grants}, nil
}

func getPolicyStatus(*cloud.Call, *s3.GetBucketPolicyStatusInput) (*s3.GetBucketPolicyStatusOutput, error) {
	return &s3.GetBucketPolicyStatusOutput{PolicyStatus: &types.PolicyStatus{IsPublic: new(true)}}, nil
}

// smallS3 has one operation for each way in which REST-XML binds a member.
var smallS3 = cloud.Service{Name: "s3", API: wire.API{Protocol: wire.RestXML, Schema: schemas.AmazonS3}, Operations: []cloud.Operation{
	cloud.Write(putObject, "Body").At(schemas.PutObject),
	cloud.Read(getObject).At(schemas.GetObject),
	cloud.Read(listObjects).At(schemas.ListObjectsV2),
	cloud.Write(deleteObjects, "Delete").At(schemas.DeleteObjects),
	cloud.Write(putPolicy, "Policy").At(schemas.PutBucketPolicy),
	cloud.Read(getPolicy).At(schemas.GetBucketPolicy),
	cloud.Read(getPolicyStatus).At(schemas.GetBucketPolicyStatus),
	cloud.Write(putACL, "AccessControlPolicy").At(schemas.PutBucketAcl),
	cloud.Read(getACL).At(schemas.GetBucketAcl),
}}

// must gives a call's result, or panics with its error.
func must[T any](out T, err error) T {
	if err != nil {
		panic(err)
	}
	return out
}

func want[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("%s is %v, want %v", what, got, wanted)
	}
}

func TestRestXML(t *testing.T) {
	var clock sandboxtest.Clock
	dir, options := t.TempDir(), sandbox.Options{Services: []cloud.Service{smallS3}, Now: clock.Now}
	box := sandboxtest.Open(t, dir, options)
	client, ctx, name := s3.NewFromConfig(box.Config), t.Context(), new("pail")
	const odd = "a/b c/ü&<+%2F/"
	content := []byte("\x00\xff<not xml")
	for _, key := range []string{odd, "a/2", "gone 1", "gone 2"} {
		put := must(client.PutObject(ctx, &s3.PutObjectInput{
			Bucket: name, Key: &key, Body: bytes.NewReader(content), Metadata: map[string]string{"owner": "me"},
			ContentType: new("application/x-www-form-urlencoded"), ContentEncoding: new("gzip"),
		}))
		want(t, "the size", *put.Size, int64(len(content)))
	}

	t.Run("labels, headers and blobs", func(t *testing.T) {
		got := must(client.GetObject(ctx, &s3.GetObjectInput{Bucket: name, Key: new(odd), IfUnmodifiedSince: new(clock.Now())}))
		want(t, "the body", must(io.ReadAll(got.Body)), content)
		want(t, "the type", *got.ContentType, "application/x-www-form-urlencoded")
		want(t, "the metadata", got.Metadata, map[string]string{"owner": "me"})
		want(t, "the time", got.LastModified.UTC(), clock.Now())
	})
	t.Run("the query and flattened lists", func(t *testing.T) {
		gone := []types.ObjectIdentifier{{Key: new("gone 1")}, {Key: new("gone 2")}}
		must(client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: name, Delete: &types.Delete{Objects: gone}}))
		want(t, "what is left", len(must(client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: name})).Contents), 2)
		listed := must(client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: name, Prefix: new("a/b "), MaxKeys: aws.Int32(7)}))
		want(t, "the listing", listed.Contents, []types.Object{{Key: new(odd), LastModified: new(clock.Now())}})
		want(t, "the number in the query", *listed.MaxKeys, 7)
	})
	t.Run("payloads, wrapped lists and attributes", func(t *testing.T) {
		must(client.PutBucketPolicy(ctx, &s3.PutBucketPolicyInput{Bucket: name, Policy: new(`{"a":"<"}`)}))
		want(t, "the policy", *must(client.GetBucketPolicy(ctx, &s3.GetBucketPolicyInput{Bucket: name})).Policy, `{"a":"<"}`)
		want(t, "the status", *must(client.GetBucketPolicyStatus(ctx, &s3.GetBucketPolicyStatusInput{Bucket: name})).PolicyStatus.IsPublic, true)
		grants := []types.Grant{
			{Permission: types.PermissionRead, Grantee: &types.Grantee{Type: types.TypeGroup, URI: new("a&b")}},
			{Permission: types.PermissionWrite, Grantee: &types.Grantee{Type: types.TypeCanonicalUser, ID: new("1")}},
		}
		must(client.PutBucketAcl(ctx, &s3.PutBucketAclInput{Bucket: name, AccessControlPolicy: &types.AccessControlPolicy{Grants: grants}}))
		want(t, "the grants", must(client.GetBucketAcl(ctx, &s3.GetBucketAclInput{Bucket: name})).Grants, grants)
	})
	t.Run("errors", func(t *testing.T) {
		_, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: name, Key: new("none")})
		if _, typed := errors.AsType[*types.NoSuchKey](err); !typed || !strings.Contains(err.Error(), "StatusCode: 404") {
			t.Errorf("got %v, want NoSuchKey with status 404", err)
		}
		sandboxtest.WantError(t, err, "NoSuchKey", "no <none>")
		_, err = client.GetObject(ctx, &s3.GetObjectInput{Bucket: name, Key: new(odd), IfUnmodifiedSince: new(clock.Now().Add(-time.Hour))})
		sandboxtest.WantError(t, err, "PreconditionFailed", "modified")
		// These share a method and a path with operations that the model has.
		_, err = client.GetObjectAcl(ctx, &s3.GetObjectAclInput{Bucket: name, Key: new(odd)})
		sandboxtest.WantError(t, err, wire.CodeLacking, "s3:GET")
		_, err = client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: name, Key: new("copy"), CopySource: new("pail/a/2")})
		sandboxtest.WantError(t, err, wire.CodeLacking, "s3:PUT")
	})
	t.Run("a body that is not XML", func(t *testing.T) {
		damaging := box.Behind(t, func(w http.ResponseWriter, r *http.Request, body string) {
			r.Body = io.NopCloser(strings.NewReader(body[:len(body)-3]))
			box.ServeHTTP(w, r)
		})
		in := &s3.DeleteObjectsInput{Bucket: name, Delete: &types.Delete{Objects: []types.ObjectIdentifier{{Key: new(odd)}}}}
		_, err := client.DeleteObjects(ctx, in, func(o *s3.Options) { o.BaseEndpoint = &damaging })
		sandboxtest.WantError(t, err, "MalformedXML", "not XML")
	})
	t.Run("the bucket in the host's name", func(t *testing.T) {
		dial := func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", strings.TrimPrefix(box.URL, "http://"))
		}
		got := must(client.GetObject(ctx, &s3.GetObjectInput{Bucket: name, Key: new("a/2")}, func(o *s3.Options) {
			o.BaseEndpoint, o.HTTPClient = new("http://localhost"), &http.Client{Transport: &http.Transport{DialContext: dial}}
		}))
		want(t, "the body", must(io.ReadAll(got.Body)), content)
	})
	t.Run("a streamed body outlives a kill", func(t *testing.T) {
		restored := s3.NewFromConfig(sandboxtest.Open(t, asIfKilled(t, dir), options).Config)
		got := must(restored.GetObject(ctx, &s3.GetObjectInput{Bucket: name, Key: new(odd)}))
		want(t, "the body", must(io.ReadAll(got.Body)), content)
	})
}
