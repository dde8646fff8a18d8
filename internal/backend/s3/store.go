package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"berth/internal/aws/retry"
	"berth/internal/backend"
)

// store is one workspace's state.
type store struct {
	*Backend
	at  string
	tag *string // The entity tag of the state as it was last read; nil if there was none.

	holdsLock bool

	run      string // Names the journal's segments.
	segments int
	headTag  *string // The entity tag of the journal's head as this run last saw it; nil if there was none.
	endPulse func()  // Set while this run writes the journal.
}

func (s *store) String() string { return "s3://" + s.path() }

func (s *store) path() string { return s.bucket + "/" + s.at }

// digestPatience is how long a state may disagree with its digest, as it does while someone writes both.
const digestPatience = 10 * time.Second

func (s *store) Read(ctx context.Context) (data []byte, err error) {
	for deadline := time.Now().Add(digestPatience); ; time.Sleep(time.Second) {
		if data, s.tag, err = s.get(ctx, s.at); err != nil || s.table == "" {
			return data, err
		}
		switch want, err := s.attribute(ctx, s.path()+"-md5", "Digest"); {
		case err != nil || want == "" || want == digestOf(data):
			return data, err
		case time.Now().After(deadline):
			return nil, fmt.Errorf("the state in S3 does not match its recorded digest. Its digest is %q and the table %s has %q. "+
				"If the object is right, delete the item %s-md5 from the table", digestOf(data), s.table, want, s.path())
		}
		s.notify.Retrying(s.String(), "the state does not match its digest in "+s.table)
	}
}

func digestOf(data []byte) string {
	sum := md5.Sum(data)
	return hex.EncodeToString(sum[:])
}

// Write drops the digest first: Terraform and OpenTofu accept a missing one, but a crash that left a stale one would lock everyone out.
func (s *store) Write(ctx context.Context, data []byte) error {
	if err := s.setDigest(ctx, nil); err != nil && !retry.Is(err, "AccessDeniedException") {
		return err
	}
	if _, err := s.putOver(ctx, s.at, s.tag, data, backend.ErrOvertaken); err != nil {
		return err
	}
	return s.setDigest(ctx, data)
}

// putOver writes an object in the place of the one with the entity tag, or of none, and gives the new tag.
// If it finds any other object there, it fails with conflict.
func (s *store) putOver(ctx context.Context, key string, tag *string, data []byte, conflict error) (*string, error) {
	in := s.putting(key, data, s.stateTags)
	in.IfMatch = tag
	if tag == nil {
		in.IfNoneMatch = aws.String("*")
	}
	out, err := s.objects.PutObject(ctx, in)
	if retry.Is(err, "NotImplemented") { // Some stores that speak S3 have no conditional writes.
		out, err = s.objects.PutObject(ctx, s.putting(key, data, s.stateTags))
	}
	if err == nil {
		return out.ETag, nil
	} else if !lost(err) {
		return nil, described(err)
	}
	// A repeat of a write whose answer went missing fails in this way too.
	now, tag, err := s.get(ctx, key)
	if err != nil || !bytes.Equal(now, data) {
		return nil, errors.Join(conflict, err)
	}
	return tag, nil
}

// lost reports whether a conditional write found someone else's object.
func lost(err error) bool { return retry.Is(err, "PreconditionFailed", "ConditionalRequestConflict") }

func text(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }

func itemKey(id string) map[string]types.AttributeValue {
	return map[string]types.AttributeValue{"LockID": text(id)}
}

// attribute reads one string of an item; empty if there is none.
func (s *store) attribute(ctx context.Context, id, name string) (string, error) {
	out, err := s.items.GetItem(ctx, &dynamodb.GetItemInput{TableName: &s.table, Key: itemKey(id), ConsistentRead: aws.Bool(true)})
	if err != nil {
		return "", described(err)
	}
	if value, ok := out.Item[name].(*types.AttributeValueMemberS); ok {
		return value.Value, nil
	}
	return "", nil
}

// setDigest records the digest of a state, or for nil removes it.
func (s *store) setDigest(ctx context.Context, data []byte) (err error) {
	switch item := itemKey(s.path() + "-md5"); {
	case s.table == "":
	case data == nil:
		_, err = s.items.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: &s.table, Key: item})
	default:
		item["Digest"] = text(digestOf(data))
		_, err = s.items.PutItem(ctx, &dynamodb.PutItemInput{TableName: &s.table, Item: item})
	}
	return described(err)
}
