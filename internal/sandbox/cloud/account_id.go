package cloud

import (
	"cmp"
	"fmt"
	"regexp"
)

// AccountID is the number of an account. The zero value is 123456789012.
type AccountID struct{ digits string }

var accountIDSyntax = regexp.MustCompile(`^\d{12}$`)

// IsAccountID reports whether the text is twelve digits.
func IsAccountID(text string) bool { return accountIDSyntax.MatchString(text) }

// ParseAccountID takes twelve digits.
func ParseAccountID(text string) (AccountID, error) {
	if !IsAccountID(text) {
		return AccountID{}, fmt.Errorf("the account id %q is not twelve digits", text)
	}
	return AccountID{text}, nil
}

func (id AccountID) String() string { return cmp.Or(id.digits, "123456789012") }
