package ec2

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
)

type imageLookup struct {
	lookup
	Owners            []string `tf:"owners"`
	ExecutableUsers   []string `tf:"executable_users"`
	NameRegex         pattern  `tf:"name_regex"`
	MostRecent        bool     `tf:"most_recent" default:"false"`
	IncludeDeprecated bool     `tf:"include_deprecated" default:"false"`
	AllowUnsafeFilter bool     `tf:"allow_unsafe_filter"`
	UEFIData          string   `tf:"uefi_data,plugin"`

	Tags               map[string]string `tf:"tags,computed" api:"-"`
	ARN                string            `tf:"arn,output"`
	Architecture       string            `tf:"architecture,output"`
	BootMode           string            `tf:"boot_mode,output"`
	CreationDate       string            `tf:"creation_date,output"`
	DeprecationTime    string            `tf:"deprecation_time,output"`
	Description        string            `tf:"description,output"`
	ENASupport         bool              `tf:"ena_support,output"`
	Hypervisor         string            `tf:"hypervisor,output"`
	ImageID            string            `tf:"image_id,output"`
	ImageLocation      string            `tf:"image_location,output"`
	ImageOwnerAlias    string            `tf:"image_owner_alias,output"`
	ImageType          string            `tf:"image_type,output"`
	IMDSSupport        string            `tf:"imds_support,output"`
	KernelID           string            `tf:"kernel_id,output"`
	LastLaunchedTime   string            `tf:"last_launched_time,output"`
	Name               string            `tf:"name,output"`
	OwnerID            string            `tf:"owner_id,output"`
	Platform           string            `tf:"platform,output"`
	PlatformDetails    string            `tf:"platform_details,output"`
	Public             bool              `tf:"public,output"`
	RamdiskID          string            `tf:"ramdisk_id,output"`
	RootDeviceName     string            `tf:"root_device_name,output"`
	RootDeviceType     string            `tf:"root_device_type,output"`
	RootSnapshotID     string            `tf:"root_snapshot_id,output"`
	SRIOVNetSupport    string            `tf:"sriov_net_support,output"`
	State              string            `tf:"state,output"`
	StateReason        map[string]string `tf:"state_reason,output" api:"-"`
	TPMSupport         string            `tf:"tpm_support,output"`
	UsageOperation     string            `tf:"usage_operation,output"`
	VirtualizationType string            `tf:"virtualization_type,output"`
	Devices            []imageDevice     `tf:"block_device_mappings,set,output"`
	ProductCodes       []productCode     `tf:"product_codes,set,output"`
}

type imageDevice struct {
	DeviceName  string            `tf:"device_name"`
	NoDevice    string            `tf:"no_device"`
	VirtualName string            `tf:"virtual_name"`
	EBS         map[string]string `tf:"ebs" api:"-"`
}

type productCode struct {
	ProductCodeID   string `tf:"product_code_id"`
	ProductCodeType string `tf:"product_code_type"`
}

type pattern string

// Check implements model.Checker.
func (pattern) Check(text string) error {
	if _, err := regexp.Compile(text); err != nil {
		return errors.New("it must be a regular expression")
	}
	return nil
}

var ImageData = native.Data[imageLookup]{
	Name:     "aws_ami",
	Timeouts: lookupTimeouts,

	// Anyone can publish an image under any name, and it would be the most recent.
	Validate: func(v *native.Validation, l *imageLookup) {
		pinned := v.Configured("owners") || slices.ContainsFunc(l.Filters, func(f filterBlock) bool {
			return f.Name == "owner-id" || f.Name == "owner-alias" || f.Name == "image-id"
		})
		if l.MostRecent && !pinned && !l.AllowUnsafeFilter && v.Known("filter", "allow_unsafe_filter") {
			v.Errorf("most_recent", "With most_recent and no owner, a stranger's image could be chosen. Set owners, or allow_unsafe_filter = true.")
		}
	},

	Read: func(c *native.Call, l *imageLookup) error {
		found, err := findOne(c, "image", l.list, l.filters(nil, nil))
		if err == nil {
			l.fill(c, found)
		}
		return err
	},
}

func (l *imageLookup) list(c *native.Call, filters ...types.Filter) ([]types.Image, error) {
	name, err := regexp.Compile(string(l.NameRegex))
	if err != nil {
		return nil, l.NameRegex.Check(string(l.NameRegex))
	}
	in := &ec2.DescribeImagesInput{Filters: filters, Owners: l.Owners, ExecutableUsers: l.ExecutableUsers, IncludeDeprecated: &l.IncludeDeprecated}
	images, err := native.List[types.Image](c, Client(c).DescribeImages, in)
	images = slices.DeleteFunc(images, func(image types.Image) bool { return !name.MatchString(aws.ToString(image.Name)) })
	if l.MostRecent && len(images) > 1 {
		images = []types.Image{slices.MaxFunc(images, func(a, b types.Image) int {
			return cmp.Compare(aws.ToString(a.CreationDate), aws.ToString(b.CreationDate))
		})}
	}
	return images, err
}

func (l *imageLookup) fill(c *native.Call, found types.Image) {
	model.FromAPI(l, &found)
	l.ID, l.ARN, l.Tags = l.ImageID, ownedARN(c, "", "image/"+l.ImageID), c.Session.Tags.Visible(model.FromPairs(found.Tags))
	l.StateReason = map[string]string{"code": "UNSET", "message": "UNSET"}
	if reason := found.StateReason; reason != nil {
		l.StateReason = map[string]string{"code": aws.ToString(reason.Code), "message": aws.ToString(reason.Message)}
	}
	l.Devices = model.FromAPIList[imageDevice](found.BlockDeviceMappings)
	for i, mapping := range found.BlockDeviceMappings {
		ebs := mapping.Ebs
		if ebs == nil {
			continue
		}
		l.Devices[i].EBS = map[string]string{
			"delete_on_termination": fmt.Sprint(aws.ToBool(ebs.DeleteOnTermination)), "encrypted": fmt.Sprint(aws.ToBool(ebs.Encrypted)),
			"iops": fmt.Sprint(aws.ToInt32(ebs.Iops)), "throughput": fmt.Sprint(aws.ToInt32(ebs.Throughput)),
			"snapshot_id": aws.ToString(ebs.SnapshotId), "volume_size": fmt.Sprint(aws.ToInt32(ebs.VolumeSize)), "volume_type": string(ebs.VolumeType),
			"volume_initialization_rate": fmt.Sprint(aws.ToInt32(ebs.VolumeInitializationRate)),
		}
		if l.Devices[i].DeviceName == l.RootDeviceName {
			l.RootSnapshotID = aws.ToString(ebs.SnapshotId)
		}
	}
}
