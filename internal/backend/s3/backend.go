package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/google/uuid"

	"berth/internal/aws/retry"
	"berth/internal/backend"
	"berth/internal/base/notice"
	"berth/internal/state"
)

// Backend is one bucket and key.
type Backend struct {
	objects *s3.Client
	items   *dynamodb.Client
	notify  *notice.Board

	bucket, key, prefix      string
	table                    string
	lockFile                 bool
	encrypt, checksums       bool
	acl, kmsKey, customerKey string
	stateTags, lockTags      map[string]string
}

var _ backend.Backend = (*Backend)(nil)

// Store implements backend.Backend.
func (b *Backend) Store(workspace string) (backend.Store, error) {
	return b.store(workspace), backend.CheckWorkspace(workspace)
}

func (b *Backend) store(workspace string) *store {
	if workspace == backend.DefaultWorkspace {
		return &store{Backend: b, at: b.key}
	}
	return &store{Backend: b, at: path.Join(b.prefix, workspace, b.key)}
}

// Workspaces implements backend.Backend. A policy that forbids listing leaves just the default one, as for Terraform and OpenTofu.
func (b *Backend) Workspaces(ctx context.Context) ([]string, error) {
	prefix := strings.TrimPrefix(b.prefix+"/", "/")
	var names []string
	for pages := s3.NewListObjectsV2Paginator(b.objects, &s3.ListObjectsV2Input{Bucket: &b.bucket, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if denied(err) {
			break
		} else if err != nil {
			return nil, described(err)
		}
		for _, object := range page.Contents {
			if name, key, _ := strings.Cut(strings.TrimPrefix(aws.ToString(object.Key), prefix), "/"); key == b.key && name != backend.DefaultWorkspace {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return append([]string{backend.DefaultWorkspace}, names...), nil
}

// Create implements backend.Backend.
func (b *Backend) Create(ctx context.Context, workspace string) error {
	s, empty := b.store(workspace), state.New()
	if existing, err := s.Read(ctx); err != nil || len(existing) > 0 {
		return err
	}
	empty.Lineage = uuid.NewString()
	data, err := empty.Encode()
	if err != nil {
		return err
	}
	return s.Write(ctx, data)
}

// Delete implements backend.Backend.
func (b *Backend) Delete(ctx context.Context, workspace string) error {
	s := b.store(workspace)
	return described(errors.Join(b.remove(ctx, s.at), s.setDigest(ctx, nil)))
}

func denied(err error) bool { return retry.Is(err, "AccessDenied", "Forbidden") }

// refusal is an error in AWS's own words, which still unwraps.
type refusal struct{ error }

func (r refusal) Error() string { return retry.Describe(r.error) }
func (r refusal) Unwrap() error { return r.error }

func described(err error) error {
	if err == nil {
		return nil
	}
	return refusal{err}
}

// customer gives the headers for a key of the user's own, or nils.
func (b *Backend) customer() (algorithm, key, digest *string) {
	if b.customerKey == "" || !b.encrypt {
		return nil, nil, nil
	}
	raw, _ := base64.StdEncoding.DecodeString(b.customerKey) // Open has checked it.
	sum := md5.Sum(raw)
	return aws.String("AES256"), &b.customerKey, aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}

// get gives an object and its entity tag; neither if there is no such object.
func (b *Backend) get(ctx context.Context, key string) (data []byte, tag *string, err error) {
	in := &s3.GetObjectInput{Bucket: &b.bucket, Key: &key}
	in.SSECustomerAlgorithm, in.SSECustomerKey, in.SSECustomerKeyMD5 = b.customer()
	out, err := b.objects.GetObject(ctx, in)
	if retry.Is(err, "NoSuchKey") {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, described(err)
	}
	data, err = io.ReadAll(io.LimitReader(out.Body, state.MaxSize+1))
	return data, out.ETag, errors.Join(err, out.Body.Close())
}

// putting is the request that writes an object, with the backend's encryption and ACL.
func (b *Backend) putting(key string, data []byte, tags map[string]string) *s3.PutObjectInput {
	in := &s3.PutObjectInput{Bucket: &b.bucket, Key: &key, Body: bytes.NewReader(data),
		ContentType: aws.String("application/json"), ACL: types.ObjectCannedACL(b.acl)}
	in.SSECustomerAlgorithm, in.SSECustomerKey, in.SSECustomerKeyMD5 = b.customer()
	if b.encrypt && b.kmsKey != "" {
		in.ServerSideEncryption, in.SSEKMSKeyId = types.ServerSideEncryptionAwsKms, &b.kmsKey
	} else if b.encrypt && b.customerKey == "" {
		in.ServerSideEncryption = types.ServerSideEncryptionAes256
	}
	if b.checksums {
		in.ChecksumAlgorithm = types.ChecksumAlgorithmSha256
	}
	if len(tags) > 0 {
		query := url.Values{}
		for name, value := range tags {
			query.Set(name, value)
		}
		in.Tagging = aws.String(query.Encode())
	}
	return in
}

func (b *Backend) remove(ctx context.Context, key string) error {
	_, err := b.objects.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.bucket, Key: &key})
	return described(err)
}
