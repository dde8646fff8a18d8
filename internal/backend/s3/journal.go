package s3

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/google/uuid"

	"berth/internal/backend"
)

// S3 cannot append, so a journal is a head and numbered segments. The head's first line names the run, and the
// segments carry that name: deleting the head ends the journal at once, and a segment left behind is never read again.

func (s *store) head() string { return s.at + ".berth-journal" }

func (s *store) segment(n int) string { return fmt.Sprintf("%s.%s.%d", s.head(), s.run, n) }

func (s *store) JournalPath() string { return "s3://" + s.bucket + "/" + s.head() }

func (s *store) ReadJournal(ctx context.Context) ([]byte, error) {
	head, tag, err := s.get(ctx, s.head())
	s.run, s.segments, s.headTag = "", 0, tag
	if denied(err) { // Who may not read a journal here may not write one either, and is told so then.
		return nil, nil
	} else if err != nil || len(head) == 0 {
		return nil, err
	}
	run, journal, _ := bytes.Cut(head, []byte("\n"))
	for s.run = string(run); ; s.segments++ {
		more, err := s.readSegment(ctx, s.segments+1)
		if err != nil || len(more) == 0 {
			return journal, err
		}
		journal = append(journal, more...)
	}
}

func (s *store) readSegment(ctx context.Context, n int) ([]byte, error) {
	data, _, err := s.get(ctx, s.segment(n))
	if denied(err) { // Without the right to list, S3 denies that an object is missing.
		return nil, nil
	}
	return data, err
}

func (s *store) StartJournal(ctx context.Context, data []byte) error {
	run := uuid.NewString()
	if !s.holdsLock {
		run += unlockedRun
	}
	tag, err := s.putOver(ctx, s.head(), s.headTag, append([]byte(run+"\n"), data...), backend.ErrJournalInUse)
	if denied(err) {
		return fmt.Errorf("%w: the policy does not allow writing %s*", backend.ErrNoJournal, s.head())
	} else if err != nil {
		return err
	}
	s.removeSegments(ctx)
	s.run, s.headTag = run, tag
	s.startPulse(ctx)
	return nil
}

func (s *store) AppendJournal(ctx context.Context, data []byte) error {
	_, err := s.objects.PutObject(ctx, s.putting(s.segment(s.segments+1), data, s.stateTags))
	if err == nil {
		s.segments++
	}
	return described(err)
}

func (s *store) RemoveJournal(ctx context.Context) error {
	if s.run == "" {
		return nil
	}
	var tag *string
	err := s.remove(ctx, s.head())
	if denied(err) { // Terraform and OpenTofu need no right to delete, so many policies give none. An empty head ends a journal too.
		tag, err = s.putOver(ctx, s.head(), s.headTag, nil, backend.ErrJournalInUse)
	}
	if err != nil {
		return err
	}
	s.headTag = tag
	s.removeSegments(ctx)
	return nil
}

// removeSegments deletes the segments and the pulse of a journal whose head is gone.
func (s *store) removeSegments(ctx context.Context) {
	if s.run == "" {
		return
	}
	s.stopPulse()
	var segments []types.ObjectIdentifier
	for n := range s.segments + 1 {
		segments = append(segments, types.ObjectIdentifier{Key: aws.String(s.segment(n))})
	}
	for batch := range slices.Chunk(segments, 1000) {
		// What this fails to delete only takes up space.
		_, _ = s.objects.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &s.bucket, Delete: &types.Delete{Objects: batch, Quiet: aws.Bool(true)}})
	}
	s.run, s.segments = "", 0
}
