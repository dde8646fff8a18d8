package s3

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"berth/internal/aws/retry"
	"berth/internal/backend"
)

// lock is one of the two kinds of lock. Each holds a backend.LockInfo as compact JSON.
type lock struct {
	take    func(ctx context.Context, info []byte) (taken bool, err error)
	holder  func(ctx context.Context) ([]byte, error)
	release func(ctx context.Context, info []byte) error
}

// locks lists the locks in use, in the order in which Terraform and OpenTofu take them.
func (s *store) locks() (locks []lock) {
	if s.lockFile {
		key := s.at + ".tflock"
		locks = append(locks, lock{
			take: func(ctx context.Context, info []byte) (bool, error) {
				in := s.putting(key, info, s.lockTags)
				in.IfNoneMatch = aws.String("*")
				if _, err := s.objects.PutObject(ctx, in); !lost(err) {
					return err == nil, described(err)
				}
				return false, nil
			},
			holder: func(ctx context.Context) ([]byte, error) {
				info, _, err := s.get(ctx, key)
				return info, err
			},
			release: func(ctx context.Context, _ []byte) error { return s.remove(ctx, key) },
		})
	}
	if s.table != "" {
		locks = append(locks, lock{take: s.takeItem, release: s.releaseItem, holder: func(ctx context.Context) ([]byte, error) {
			info, err := s.attribute(ctx, s.path(), "Info")
			return []byte(info), err
		}})
	}
	return locks
}

func (s *store) takeItem(ctx context.Context, info []byte) (bool, error) {
	item := itemKey(s.path())
	item["Info"] = text(string(info))
	_, err := s.items.PutItem(ctx, &dynamodb.PutItemInput{TableName: &s.table, Item: item, ConditionExpression: aws.String("attribute_not_exists(LockID)")})
	if retry.Is(err, "ConditionalCheckFailedException") {
		return false, nil
	}
	return err == nil, described(err)
}

func (s *store) releaseItem(ctx context.Context, info []byte) error {
	_, err := s.items.DeleteItem(ctx, &dynamodb.DeleteItemInput{
		TableName: &s.table, Key: itemKey(s.path()), ConditionExpression: aws.String("Info = :info"),
		ExpressionAttributeValues: map[string]types.AttributeValue{":info": text(string(info))},
	})
	if retry.Is(err, "ConditionalCheckFailedException") { // An earlier attempt did it, and its answer went missing.
		return nil
	}
	return described(err)
}

func (s *store) Lock(ctx context.Context, info backend.LockInfo) error {
	info.Path = s.path()
	encoded, err := json.Marshal(info)
	if err != nil {
		return err
	}
	locks := s.locks()
	if len(locks) == 0 {
		return backend.ErrNoLock
	}
	for i, l := range locks {
		if err := acquire(ctx, l, encoded, info.ID); err != nil {
			for _, taken := range locks[:i] {
				err = errors.Join(err, taken.release(ctx, encoded))
			}
			return err
		}
	}
	s.holdsLock = true
	return nil
}

func acquire(ctx context.Context, l lock, info []byte, id string) error {
	if taken, err := l.take(ctx, info); taken || err != nil {
		return err
	}
	held := &backend.LockedError{}
	if raw, err := l.holder(ctx); err == nil {
		_ = json.Unmarshal(raw, &held.Holder) // Without it, the holder is just unknown.
	}
	if held.Holder.ID == id { // An earlier attempt took it, and its answer went missing.
		return nil
	}
	return held
}

// Unlock releases each lock that has the id. A crash may have left only one of the two.
func (s *store) Unlock(ctx context.Context, id string) error {
	var failures []error
	locks, free := s.locks(), 0
	for _, l := range locks {
		raw, err := l.holder(ctx)
		var holder backend.LockInfo
		switch {
		case err != nil:
		case len(raw) == 0:
			free++
		case json.Unmarshal(raw, &holder) != nil || holder.ID != id:
			err = fmt.Errorf("its lock ID is %q, not %q", holder.ID, id)
		default:
			err = l.release(ctx, raw)
		}
		failures = append(failures, err)
	}
	if free > 0 && free == len(locks) {
		return errors.New("the state is not locked")
	}
	return errors.Join(failures...)
}
