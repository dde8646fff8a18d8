package ec2

import "berth/internal/aws/native"

// Retag sets and removes the tags of any EC2 object, for the types of other packages.
func Retag(c *native.Call, id string, set map[string]string, remove []string) error {
	return retag(c, id, set, remove)
}
