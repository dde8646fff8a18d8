package lambda

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
	"berth/internal/aws/retry"
)

// maxArchive is the most that Lambda takes in a request.
const maxArchive = 50 << 20

func readArchive(c *native.Call, filename string) ([]byte, error) {
	if filename == "" {
		return nil, nil
	}
	path, err := c.Session.LocateFile(filename)
	if err != nil {
		return nil, fmt.Errorf("filename %q: %w", filename, err)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("the archive that filename names cannot be read: %w", err)
	}
	defer func() { _ = file.Close() }()
	archive, err := io.ReadAll(io.LimitReader(file, maxArchive+1))
	if len(archive) > maxArchive {
		return nil, fmt.Errorf("%s is larger than the 50 MiB that Lambda takes directly. Put it in S3, and set s3_bucket and s3_key", filename)
	}
	return archive, err
}

func updateFunction(c *native.Call, old, f *function) (err error) {
	defer c.Lock(f.FunctionName.thing())()
	settings, code := c.Changed(settingFields...), c.Changed(codeFields...) || f.SourceCodeHash != old.SourceCodeHash
	// The archive is read first, so that a missing one leaves the function as it was.
	upload := model.ToAPI[lambda.UpdateFunctionCodeInput](f)
	upload.Publish = false
	if code {
		if upload.ZipFile, err = readArchive(c, f.Filename); err != nil {
			return err
		}
	}
	if settings {
		if err = retry.Send(c, Client(c).UpdateFunctionConfiguration, f.settings(c), f.roleRules(c)...); err == nil {
			err = awaitFunction(c, f, nil)
		}
	}
	if err == nil && code {
		if err = retry.Send(c, Client(c).UpdateFunctionCode, upload, busy...); err == nil {
			err = awaitFunction(c, f, nil)
		}
	}
	if err == nil && c.Changed("reserved_concurrent_executions") {
		err = putConcurrency(c, f)
	}
	if err != nil || !f.Publish || !settings && !code && !c.Changed("publish") {
		return err
	}
	published, err := retry.Call(c, Client(c).PublishVersion, &lambda.PublishVersionInput{FunctionName: &f.ID}, busy...)
	if err != nil {
		return err
	}
	return awaitFunction(c, f, published.Version)
}

// settings is the update's request. Lambda keeps what a request leaves out, so what was removed goes as empty.
func (f *function) settings(c *native.Call) *lambda.UpdateFunctionConfigurationInput {
	in := model.ToAPI[lambda.UpdateFunctionConfigurationInput](f)
	in.Description = &f.Description
	if c.Changed("kms_key_arn") {
		in.KMSKeyArn = &f.KMSKeyARN
	}
	if c.Changed("layers") {
		in.Layers = append([]string{}, f.Layers...)
	}
	if c.Changed("file_system_config") && f.FileSystemConfigs == nil {
		in.FileSystemConfigs = []types.FileSystemConfig{}
	}
	if c.Changed("dead_letter_config") {
		in.DeadLetterConfig = cmp.Or(in.DeadLetterConfig, &types.DeadLetterConfig{TargetArn: new("")})
	}
	if c.Changed("environment") && (in.Environment == nil || in.Environment.Variables == nil) {
		in.Environment = &types.Environment{Variables: map[string]string{}}
	}
	if c.Changed("image_config") {
		in.ImageConfig = cmp.Or(in.ImageConfig, &types.ImageConfig{})
	}
	if c.Changed("snap_start") {
		in.SnapStart = cmp.Or(in.SnapStart, &types.SnapStart{ApplyOn: types.SnapStartApplyOnNone})
	}
	if !c.Changed("vpc_config") {
		in.VpcConfig = nil
	} else if in.VpcConfig == nil || len(in.VpcConfig.SubnetIds) == 0 {
		in.VpcConfig = &types.VpcConfig{SubnetIds: []string{}, SecurityGroupIds: []string{}, Ipv6AllowedForDualStack: new(false)}
	}
	return in
}
