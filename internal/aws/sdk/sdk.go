// Package sdk gives a call the SDK's client for each service, one for each session and region.
//
// Once a client's type reaches an interface or a type parameter, the linker keeps all of its operations,
// which doubles the binary. So clients are kept as bare pointers, and only this package converts them.
package sdk

import (
	"unsafe"

	"github.com/aws/aws-sdk-go-v2/aws"

	"berth/internal/aws/native"
	"berth/internal/aws/session"
)

type key struct{ service, region string }

// shared builds a service's client once. The names are those of the provider's endpoints block.
func shared(c *native.Call, build func(aws.Config) unsafe.Pointer, names ...string) unsafe.Pointer {
	return session.Shared(c.Session, key{names[0], c.Region}, func() unsafe.Pointer { return build(c.Session.Config(names, c.Region)) })
}
