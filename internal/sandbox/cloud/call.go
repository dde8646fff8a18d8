package cloud

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/google/uuid"
)

// AccountID is the number of the simulated account.
const AccountID = "123456789012"

// Call is one running operation's view of the account. It is valid until the operation returns.
type Call struct {
	Region    string
	AccountID string
	Partition string
	// AccessKey is the key id that signed the request. It is empty for Invoke.
	AccessKey string
	// Now stands still during the call. It is in UTC, and to the millisecond as on the wire.
	Now time.Time

	account   *Account
	service   *Service
	operation string
	seeded    bool
}

func partitionOf(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

// ARN names a resource in the call's region: c.ARN("ecs", "cluster/web").
func (c *Call) ARN(service, resource string) string {
	return "arn:" + c.Partition + ":" + service + ":" + c.Region + ":" + c.AccountID + ":" + resource
}

// GlobalARN names a resource that is in no region: c.GlobalARN("iam", "role/web").
func (c *Call) GlobalARN(service, resource string) string {
	return "arn:" + c.Partition + ":" + service + "::" + c.AccountID + ":" + resource
}

// ID makes an id in EC2's style: c.ID("vpc") is "vpc-0" and 16 more hex digits.
func (c *Call) ID(prefix string) string { return prefix + "-0" + c.Hex(16) }

// UniqueID makes an id in IAM's style: c.UniqueID("AROA") is 21 capitals and digits.
func (c *Call) UniqueID(prefix string) string {
	return prefix + c.Random("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 21-len(prefix))
}

// Hex makes n random hex digits.
func (c *Call) Hex(n int) string { return c.Random("0123456789abcdef", n) }

// Digits makes n random decimal digits.
func (c *Call) Digits(n int) string { return c.Random("0123456789", n) }

// UUID makes a random UUID.
func (c *Call) UUID() string { return uuid.NewString() }

// Random draws n characters from an ASCII alphabet. It takes no seed, since an account that is
// opened again must not repeat its ids.
func (c *Call) Random(alphabet string, n int) string {
	drawn := make([]byte, n)
	for i := range drawn {
		drawn[i] = alphabet[rand.N(len(alphabet))]
	}
	return string(drawn)
}

// Lag is how long something takes in the sandbox, before the account's scale applies.
type Lag time.Duration

// The usual lags. A model may multiply them or declare its own.
const (
	// Propagation is how long a change in IAM takes to reach other services.
	Propagation = Lag(40 * time.Millisecond)
	// Provisioning is how long a task, instance or load balancer takes to start.
	Provisioning = Lag(30 * time.Millisecond)
	// Draining is how long something that was deleted lingers.
	Draining = Lag(30 * time.Millisecond)
)

// Lag is the scaled length of a lag, which is never zero.
func (c *Call) Lag(lag Lag) time.Duration {
	return max(time.Duration(float64(lag)*c.account.lagScale), time.Millisecond)
}

// After is when a lag that starts now ends. A model stores it, and later calls ask Reached.
func (c *Call) After(lag Lag) time.Time { return c.Now.Add(c.Lag(lag)) }

// Reached reports whether the moment has come.
func (c *Call) Reached(moment time.Time) bool { return !c.Now.Before(moment) }
