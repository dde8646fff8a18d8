package ec2

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/aws/native"
)

type zonesLookup struct {
	lookup
	AllZones       bool                        `tf:"all_availability_zones"`
	State          types.AvailabilityZoneState `tf:"state"`
	ExcludeNames   []string                    `tf:"exclude_names,set"`
	ExcludeZoneIDs []string                    `tf:"exclude_zone_ids,set"`
	Names          []string                    `tf:"names,output"`
	ZoneIDs        []string                    `tf:"zone_ids,output"`
	GroupNames     []string                    `tf:"group_names,set,output"`
}

var ZonesData = native.Data[zonesLookup]{
	Name:     "aws_availability_zones",
	Timeouts: lookupTimeouts,
	Read: func(c *native.Call, l *zonesLookup) error {
		in := &ec2.DescribeAvailabilityZonesInput{Filters: l.filters(nil, map[string]string{"state": string(l.State)})}
		if l.AllZones {
			in.AllAvailabilityZones = new(true)
		}
		out, err := Client(c).DescribeAvailabilityZones(c, in)
		if err != nil {
			return err
		}
		slices.SortFunc(out.AvailabilityZones, func(a, b types.AvailabilityZone) int {
			return cmp.Compare(aws.ToString(a.ZoneName), aws.ToString(b.ZoneName))
		})
		for _, zone := range out.AvailabilityZones {
			if name, id := aws.ToString(zone.ZoneName), aws.ToString(zone.ZoneId); !slices.Contains(l.ExcludeNames, name) &&
				!slices.Contains(l.ExcludeZoneIDs, id) {
				l.Names, l.ZoneIDs, l.GroupNames = append(l.Names, name), append(l.ZoneIDs, id), append(l.GroupNames, aws.ToString(zone.GroupName))
			}
		}
		l.ID = c.Region
		return nil
	},
}
