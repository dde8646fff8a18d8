package iam

import (
	"errors"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"berth/internal/aws/native"
	"berth/internal/aws/session"
)

// wholeRole is a role with its policies.
type wholeRole struct {
	role     *types.Role
	inline   []inlinePolicy
	attached []policyARN
}

const (
	// fewestInBulk is how many roles must be wanted at once for two calls on the whole account to be worth it.
	fewestInBulk = 4
	// rolesPerPage is how many wanted roles pay for one more page of it.
	rolesPerPage = 20
)

type bulkRefusedKey struct{}

// roleBatch reads many roles through the account's listings. A role that they leave out is never taken to be gone:
// it is asked for by name. A nil value says that the role must be read the ordinary way.
var roleBatch = native.Batch[*wholeRole]{Max: 10_000, Fetch: func(c *native.Call, _ string, names []string) (map[string]*wholeRole, error) {
	refused := session.Shared(c.Session, bulkRefusedKey{}, func() *atomic.Bool { return new(atomic.Bool) })
	var listed map[string]*wholeRole
	complete := false
	if len(names) >= fewestInBulk && !refused.Load() {
		// Whether for want of a permission or because the account is large, a second try would fare no better.
		listed, complete = listRoles(c, 1+len(names)/rolesPerPage)
		refused.Store(!complete)
	}
	found, gone := map[string]*wholeRole{}, make([]bool, len(names))
	var confirmations []func() error
	for i, name := range names {
		if found[name] = listed[strings.ToLower(name)]; complete && found[name] == nil {
			confirmations = append(confirmations, func() error {
				_, err := getRole(c, name)
				gone[i] = errors.Is(err, native.ErrGone)
				return nil // The ordinary way will meet any other error again, for that role alone.
			})
		}
	}
	err := native.Together(confirmations...)
	for i, name := range names {
		if gone[i] {
			delete(found, name)
		}
	}
	return found, err
}}

// inBulk gives a role with its policies, or nil if it must be read the ordinary way, or ErrGone.
func inBulk(c *native.Call, roleName string) (*wholeRole, error) {
	if c.Touched(Role(roleName)) {
		return nil, nil
	}
	return roleBatch.Get(c, "", roleName)
}

// listRoles joins the two listings, each of which lacks what the other has. It reads a few pages at most.
func listRoles(c *native.Call, pages int) (roles map[string]*wholeRole, complete bool) {
	summaries := native.Pages(Client(c).ListRoles, &iam.ListRolesInput{MaxItems: aws.Int32(1000)})
	details := native.Pages(Client(c).GetAccountAuthorizationDetails,
		&iam.GetAccountAuthorizationDetailsInput{Filter: []types.EntityType{types.EntityTypeRole}, MaxItems: aws.Int32(1000)})
	byID := map[string]types.Role{}
	var all []types.RoleDetail
	err := native.Together(
		func() error {
			return somePages(c, summaries, pages, func(page *iam.ListRolesOutput) {
				for _, role := range page.Roles {
					byID[aws.ToString(role.RoleId)] = role
				}
			})
		},
		func() error {
			return somePages(c, details, pages, func(page *iam.GetAccountAuthorizationDetailsOutput) { all = append(all, page.RoleDetailList...) })
		})
	roles = map[string]*wholeRole{}
	for _, detail := range all {
		role, listed := byID[aws.ToString(detail.RoleId)]
		if !listed {
			continue
		}
		role.Tags, role.PermissionsBoundary = detail.Tags, detail.PermissionsBoundary
		whole := &wholeRole{role: &role}
		for _, policy := range detail.RolePolicyList {
			whole.inline = append(whole.inline, inlinePolicy{name(aws.ToString(policy.PolicyName)), decoded(policy.PolicyDocument)})
		}
		for _, policy := range detail.AttachedManagedPolicies {
			whole.attached = append(whole.attached, policyARN(aws.ToString(policy.PolicyArn)))
		}
		roles[strings.ToLower(aws.ToString(role.RoleName))] = whole
	}
	return roles, err == nil && !summaries.HasMorePages() && !details.HasMorePages()
}

func somePages[Page any](c *native.Call, pages *native.Pager[Page], most int, visit func(*Page)) error {
	for ; most > 0 && pages.HasMorePages(); most-- {
		page, err := pages.NextPage(c)
		if err != nil {
			return err
		}
		visit(page)
	}
	return nil
}

// readWholeRole reads a role with its policies, in whichever way is cheaper.
func readWholeRole(c *native.Call, roleName string) (*wholeRole, error) {
	whole, err := inBulk(c, roleName)
	if whole != nil || err != nil {
		return whole, err
	}
	whole = &wholeRole{}
	return whole, native.Together(
		func() (err error) { whole.role, err = getRole(c, roleName); return err },
		func() (err error) { whole.inline, err = inlinePoliciesOf(c, roleName); return err },
		func() (err error) { whole.attached, err = attachedTo(c, roleName); return err })
}
