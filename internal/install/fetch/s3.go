package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	getter "github.com/hashicorp/go-getter/v2"
)

// s3Getter reads an archive, or every object under a prefix, with the SDK's usual credentials.
type s3Getter struct{}

func (s3Getter) Detect(req *getter.Request) (bool, error) { return isKind(req, "s3"), nil }

func (s3Getter) Mode(context.Context, *url.URL) (getter.Mode, error) { return getter.ModeDir, nil }

var amazonHost = regexp.MustCompile(`^(?:(.+)\.)?s3(?:[.-]([a-z0-9-]+))?\.amazonaws\.com(?:\.cn)?$`)

// s3Place is what an S3 URL names.
type s3Place struct {
	endpoint    string // Empty for AWS itself.
	region      string
	bucket, key string
}

func parseS3(u *url.URL) (s3Place, error) {
	place := s3Place{region: u.Query().Get("region")}
	path := strings.TrimPrefix(u.Path, "/")
	switch parts := amazonHost.FindStringSubmatch(u.Host); {
	case parts != nil:
		place.bucket, place.region = parts[1], cmp.Or(parts[2], place.region)
	case u.Scheme == "s3":
		place.bucket = u.Host
	default:
		place.endpoint = u.Scheme + "://" + u.Host
	}
	place.key, place.region = path, cmp.Or(place.region, "us-east-1")
	if place.bucket == "" {
		place.bucket, place.key, _ = strings.Cut(path, "/")
	}
	if place.bucket == "" || place.key == "" {
		return place, errors.New("an S3 source must name a bucket and a key")
	}
	return place, nil
}

func openS3(ctx context.Context, u *url.URL) (*s3.Client, s3Place, error) {
	place, err := parseS3(u)
	if err != nil {
		return nil, place, err
	}
	query := u.Query()
	options := []func(*awsconfig.LoadOptions) error{awsconfig.WithRegion(place.region), awsconfig.WithSharedConfigProfile(query.Get("aws_profile"))}
	if id := query.Get("aws_access_key_id"); id != "" {
		keys := credentials.NewStaticCredentialsProvider(id, query.Get("aws_access_key_secret"), query.Get("aws_access_token"))
		options = append(options, awsconfig.WithCredentialsProvider(keys))
	}
	settings, err := awsconfig.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, place, err
	}
	return s3.NewFromConfig(settings, func(o *s3.Options) {
		if place.endpoint != "" {
			o.BaseEndpoint = &place.endpoint
		}
		o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = o.BaseEndpoint != nil, true
	}), place, nil
}

func (s3Getter) GetFile(ctx context.Context, req *getter.Request) error {
	client, place, err := openS3(ctx, req.URL())
	if err != nil {
		return err
	}
	input := &s3.GetObjectInput{Bucket: &place.bucket, Key: &place.key}
	if version := req.URL().Query().Get("version"); version != "" {
		input.VersionId = &version
	}
	return saveObject(ctx, client, input, req, req.Dst)
}

func (s3Getter) Get(ctx context.Context, req *getter.Request) error {
	client, place, err := openS3(ctx, req.URL())
	if err != nil {
		return err
	}
	prefix, count := strings.TrimSuffix(place.key, "/")+"/", 0
	for pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: &place.bucket, Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, object := range page.Contents {
			name := strings.TrimPrefix(aws.ToString(object.Key), prefix)
			if name == "" || strings.HasSuffix(name, "/") {
				continue
			}
			if !filepath.IsLocal(name) {
				return fmt.Errorf("the key %q leads outside of the module's folder", aws.ToString(object.Key))
			}
			count++
			if count > MaxFiles {
				return fmt.Errorf("there are more than %d objects under %s", MaxFiles, prefix)
			}
			if err := saveObject(ctx, client, &s3.GetObjectInput{Bucket: &place.bucket, Key: object.Key}, req, filepath.Join(req.Dst, name)); err != nil {
				return err
			}
		}
	}
	if count == 0 {
		return fmt.Errorf("the bucket %s has no objects under %s; the key of an archive must end in its extension, such as .zip", place.bucket, prefix)
	}
	return nil
}

func saveObject(ctx context.Context, client *s3.Client, input *s3.GetObjectInput, req *getter.Request, path string) error {
	object, err := client.GetObject(ctx, input)
	if err != nil {
		return err
	}
	defer func() { _ = object.Body.Close() }()
	if aws.ToInt64(object.ContentLength) > MaxUnpacked {
		return fmt.Errorf("%s is larger than the limit of %d GiB", *input.Key, MaxUnpacked>>30)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return req.CopyReader(path, object.Body, 0o644, 0)
}
