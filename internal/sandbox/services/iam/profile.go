package iam

import (
	"cmp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"berth/internal/sandbox/cloud"
)

func profileOperations() []cloud.Operation {
	return []cloud.Operation{
		cloud.Write(createInstanceProfile, "InstanceProfileName"),
		cloud.Read(cloud.On(namedProfile, getInstanceProfile), "InstanceProfileName"),
		cloud.Read(listInstanceProfiles),
		cloud.Read(cloud.On(namedRole, listInstanceProfilesForRole), "RoleName"),
		cloud.Write(addRoleToInstanceProfile, "InstanceProfileName", "RoleName"),
		cloud.Write(cloud.On(namedProfile, removeRoleFromInstanceProfile), "InstanceProfileName", "RoleName"),
		cloud.Write(cloud.On(namedProfile, deleteInstanceProfile), "InstanceProfileName"),
	}
}

type profile struct {
	Name, Path, ARN, ID string
	Created, Seen       time.Time
	Role                string // The role's key, or "".
	Tags                cloud.Tags
}

var namedProfile = cloud.By("InstanceProfileName", findProfile)

func findProfile(c *cloud.Call, name *string) (*profile, error) {
	if err := checkName(c, "instanceProfileName", name, 128); err != nil {
		return nil, err
	}
	if p := store.In(c).Profiles[key(*name)]; p != nil {
		return p, nil
	}
	return nil, missing("Instance Profile %s cannot be found.", *name)
}

func (p *profile) describe(c *cloud.Call, tags cloud.Tags) types.InstanceProfile {
	described := types.InstanceProfile{
		InstanceProfileName: &p.Name, Path: &p.Path, Arn: &p.ARN, InstanceProfileId: &p.ID,
		CreateDate: &p.Created, Roles: []types.Role{}, Tags: tagsIfAny(tags),
	}
	if r := store.In(c).Roles[p.Role]; r != nil {
		described.Roles = append(described.Roles, r.describe(false))
	}
	return described
}

func profilesWhere(c *cloud.Call, match func(*profile) bool) []types.InstanceProfile {
	list := []types.InstanceProfile{}
	for _, p := range cloud.Sorted(store.In(c).Profiles) {
		if match(p) {
			list = append(list, p.describe(c, nil))
		}
	}
	return list
}

func profilesOf(c *cloud.Call, r *role) []types.InstanceProfile {
	return profilesWhere(c, func(p *profile) bool { return p.Role == key(r.Name) })
}

func profileARN(p types.InstanceProfile) string { return *p.Arn }

func createInstanceProfile(c *cloud.Call, in *iam.CreateInstanceProfileInput) (*iam.CreateInstanceProfileOutput, error) {
	name, path := *in.InstanceProfileName, pathOf(in.Path)
	tags, err := addTags(c, nil, in.Tags)
	if err := cmp.Or(checkName(c, "instanceProfileName", &name, 128), checkPath(c, in.Path), err); err != nil {
		return nil, err
	}
	if store.In(c).Profiles[key(name)] != nil {
		return nil, exists("Instance Profile %s already exists.", name)
	}
	p := &profile{
		Name: name, Path: path, ARN: c.GlobalARN("iam", "instance-profile"+path+name), ID: c.UniqueID("AIPA"),
		Created: c.Now.Truncate(time.Second), Seen: c.After(cloud.Propagation), Tags: tags,
	}
	store.In(c).Profiles[key(name)] = p
	return &iam.CreateInstanceProfileOutput{InstanceProfile: new(p.describe(c, p.Tags))}, nil
}

func getInstanceProfile(c *cloud.Call, p *profile, _ *iam.GetInstanceProfileInput) (*iam.GetInstanceProfileOutput, error) {
	return &iam.GetInstanceProfileOutput{InstanceProfile: new(p.describe(c, p.Tags))}, nil
}

func listInstanceProfiles(c *cloud.Call, in *iam.ListInstanceProfilesInput) (*iam.ListInstanceProfilesOutput, error) {
	list := profilesWhere(c, func(p *profile) bool { return strings.HasPrefix(p.Path, pathOf(in.PathPrefix)) })
	list, next, err := page(c, list, profileARN, in.Marker, in.MaxItems)
	return &iam.ListInstanceProfilesOutput{InstanceProfiles: list, Marker: next, IsTruncated: next != nil}, err
}

func listInstanceProfilesForRole(c *cloud.Call, r *role, in *iam.ListInstanceProfilesForRoleInput) (*iam.ListInstanceProfilesForRoleOutput, error) {
	list, next, err := page(c, profilesOf(c, r), profileARN, in.Marker, in.MaxItems)
	return &iam.ListInstanceProfilesForRoleOutput{InstanceProfiles: list, Marker: next, IsTruncated: next != nil}, err
}

func addRoleToInstanceProfile(c *cloud.Call, in *iam.AddRoleToInstanceProfileInput) (*iam.AddRoleToInstanceProfileOutput, error) {
	p, err := findProfile(c, in.InstanceProfileName)
	r, roleErr := editableRole(c, in.RoleName)
	if err := cmp.Or(err, roleErr); err != nil {
		return nil, err
	}
	if p.Role != "" {
		return nil, overLimit("Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1")
	}
	p.Role = key(r.Name)
	return nil, nil
}

func removeRoleFromInstanceProfile(_ *cloud.Call, p *profile, in *iam.RemoveRoleFromInstanceProfileInput) (*iam.RemoveRoleFromInstanceProfileOutput, error) {
	if p.Role == "" || p.Role != key(*in.RoleName) {
		return nil, missing("The role with name %s cannot be found.", *in.RoleName)
	}
	p.Role = ""
	return nil, nil
}

func deleteInstanceProfile(c *cloud.Call, p *profile, _ *iam.DeleteInstanceProfileInput) (*iam.DeleteInstanceProfileOutput, error) {
	if p.Role != "" {
		return nil, conflict("Cannot delete entity, must remove roles from instance profile first.")
	}
	delete(store.In(c).Profiles, key(p.Name))
	return nil, nil
}
