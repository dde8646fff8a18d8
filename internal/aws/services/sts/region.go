package sts

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"berth/internal/aws/native"
	"berth/internal/aws/session"
)

type region struct {
	native.Regional
	Name        string `tf:"name,computed,deprecated" instead:"Use region."`
	Endpoint    string `tf:"endpoint,computed"`
	Description string `tf:"description,output"`
}

var RegionData = native.Data[region]{
	Name: "aws_region",
	Read: func(c *native.Call, m *region) error {
		var named []string
		if c.Configured("region") {
			named = append(named, m.Region)
		}
		if m.Name != "" {
			named = append(named, m.Name)
		}
		if m.Endpoint != "" {
			name, _, _ := strings.Cut(strings.TrimPrefix(m.Endpoint, "ec2."), ".")
			named = append(named, name)
		}
		for _, name := range named {
			if name != named[0] {
				return errors.New("region, name and endpoint point at different regions; keep one of them")
			}
			if regionDescriptions[name] == "" && name != c.Session.Region {
				return fmt.Errorf("no region is named %q", name)
			}
		}
		name := cmp.Or(cmp.Or(named...), c.Region)
		m.ID, m.Name, m.Region, m.Description = name, name, name, regionDescriptions[name]
		m.Endpoint = "ec2." + name + "." + session.PartitionOf(name).DNSSuffix
		return nil
	},
}

var regionDescriptions = map[string]string{
	"af-south-1":      "Africa (Cape Town)",
	"ap-east-1":       "Asia Pacific (Hong Kong)",
	"ap-east-2":       "Asia Pacific (Taipei)",
	"ap-northeast-1":  "Asia Pacific (Tokyo)",
	"ap-northeast-2":  "Asia Pacific (Seoul)",
	"ap-northeast-3":  "Asia Pacific (Osaka)",
	"ap-south-1":      "Asia Pacific (Mumbai)",
	"ap-south-2":      "Asia Pacific (Hyderabad)",
	"ap-southeast-1":  "Asia Pacific (Singapore)",
	"ap-southeast-2":  "Asia Pacific (Sydney)",
	"ap-southeast-3":  "Asia Pacific (Jakarta)",
	"ap-southeast-4":  "Asia Pacific (Melbourne)",
	"ap-southeast-5":  "Asia Pacific (Malaysia)",
	"ap-southeast-6":  "Asia Pacific (New Zealand)",
	"ap-southeast-7":  "Asia Pacific (Thailand)",
	"ca-central-1":    "Canada (Central)",
	"ca-west-1":       "Canada West (Calgary)",
	"cn-north-1":      "China (Beijing)",
	"cn-northwest-1":  "China (Ningxia)",
	"eu-central-1":    "Europe (Frankfurt)",
	"eu-central-2":    "Europe (Zurich)",
	"eu-isoe-west-1":  "EU ISOE West",
	"eu-north-1":      "Europe (Stockholm)",
	"eu-south-1":      "Europe (Milan)",
	"eu-south-2":      "Europe (Spain)",
	"eu-west-1":       "Europe (Ireland)",
	"eu-west-2":       "Europe (London)",
	"eu-west-3":       "Europe (Paris)",
	"eusc-de-east-1":  "AWS European Sovereign Cloud (Germany)",
	"il-central-1":    "Israel (Tel Aviv)",
	"me-central-1":    "Middle East (UAE)",
	"me-south-1":      "Middle East (Bahrain)",
	"me-west-1":       "Middle East (Saudi Arabia)",
	"mx-central-1":    "Mexico (Central)",
	"sa-east-1":       "South America (Sao Paulo)",
	"sa-west-1":       "South America (Chile)",
	"us-east-1":       "US East (N. Virginia)",
	"us-east-2":       "US East (Ohio)",
	"us-gov-east-1":   "AWS GovCloud (US-East)",
	"us-gov-west-1":   "AWS GovCloud (US-West)",
	"us-iso-east-1":   "US ISO East",
	"us-iso-west-1":   "US ISO WEST",
	"us-isob-east-1":  "US ISOB East (Ohio)",
	"us-isob-west-1":  "US ISOB West",
	"us-isof-east-1":  "US ISOF EAST",
	"us-isof-south-1": "US ISOF SOUTH",
	"us-west-1":       "US West (N. California)",
	"us-west-2":       "US West (Oregon)",
}
