package ec2

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"

	"berth/internal/aws/kind"
	"berth/internal/aws/model"
	"berth/internal/aws/native"
)

type defaultGroup struct {
	native.Regional
	native.Tagged
	groupRules
	Name        string `tf:"name,output"`
	NamePrefix  string `tf:"name_prefix,output"`
	Description string `tf:"description,output"`
}

// DefaultGroupResource takes over a group that AWS made, and leaves it as it is when destroyed.
var DefaultGroupResource = native.Resource[defaultGroup]{
	Name:     "aws_default_security_group",
	Version:  1,
	Recovery: native.Repeatable,
	Provides: kind.Provides{kind.SecurityGroup: kind.By("id")},
	Refs:     groupRefs,

	Validate: func(v *native.Validation, g *defaultGroup) { g.validate(v) },

	Plan: func(d *native.Diff, old, g *defaultGroup) {
		if old != nil {
			g.keepEquivalent(d, old.ID, &old.groupRules)
		}
	},

	Create: func(c *native.Call, g *defaultGroup) error {
		found, err := groupNamed(c, g.VPCID, defaultGroupName)
		if errors.Is(err, native.ErrGone) {
			return fmt.Errorf("the VPC %s does not exist, or its default group cannot be seen", cmp.Or(g.VPCID, "that is the region's default"))
		} else if err != nil {
			return err
		}
		g.ID = aws.ToString(found.GroupId)
		c.Created()
		if err := g.adopt(c, found); err != nil {
			return err
		}
		return adoptTags(c, g.ID, found.Tags, g.TagsAll)
	},

	Read: func(c *native.Call, g *defaultGroup) error {
		found, err := groups.Get(c, "", g.ID)
		if err != nil {
			return err
		}
		g.fill(c, found)
		g.Name, g.Description, g.TagsAll = aws.ToString(found.GroupName), aws.ToString(found.Description), model.FromPairs(found.Tags)
		g.NamePrefix = native.PrefixOf(g.Name)
		return nil
	},

	Update: func(c *native.Call, old, g *defaultGroup) error { return g.update(c, g.ID, &old.groupRules) },

	Delete: func(*native.Call, *defaultGroup) error { return nil },

	Tag: native.TagByID[defaultGroup](retag),
}
