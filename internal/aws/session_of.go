package aws

import (
	"berth/internal/aws/session"
	"berth/internal/provider"
)

// SessionOf gives the session behind a configured provider block, for work outside a resource.
// It is nil for another provider's client, and while credentials or region are unknown.
func SessionOf(configured provider.Client) *session.Session {
	if c, ok := configured.(*client); ok {
		return c.env.Session
	}
	return nil
}
