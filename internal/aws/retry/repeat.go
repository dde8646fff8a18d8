package retry

import "errors"

// RepeatError is the error of a call that was sent again, after an attempt that may have taken effect without an answer.
type RepeatError struct{ Err error }

func (e *RepeatError) Error() string { return e.Err.Error() }
func (e *RepeatError) Unwrap() error { return e.Err }

// Repeated reports whether a call may have failed only because an earlier attempt of it had succeeded.
func Repeated(err error) bool {
	_, repeated := errors.AsType[*RepeatError](err)
	return repeated
}

// IgnoreRepeat drops an error with which AWS says that a call's work is done already, if an earlier attempt may have done it.
// On a first attempt the same error means that someone else has been there, and it stands.
func IgnoreRepeat(err error, codes ...string) error {
	if Repeated(err) {
		return Ignore(err, codes...)
	}
	return err
}
