package lambda

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"berth/internal/sandbox/cloud"
	"berth/internal/sandbox/services/ec2"
	"berth/internal/sandbox/services/iam"
)

var privateImage = regexp.MustCompile(`^(\d{12}\.dkr\.ecr\.[a-z0-9-]+\.amazonaws\.com(?:\.cn)?/[a-z0-9._/-]+)(:[\w.-]+|@sha256:[0-9a-f]{64})$`)

// setCode and configure replace the version's members and never change what they point to,
// so a shallow copy of a version can be tried and dropped.
func (v *version) setCode(c *cloud.Call, code *types.FunctionCode, architectures []types.Architecture) error {
	now := &v.Configuration
	if len(architectures) > 0 {
		if err := cmp.Or(c.Count("architectures", len(architectures), 1, 1), cloud.Enum(c, "architectures", architectures[0])); err != nil {
			return err
		}
		now.Architectures = architectures
	}
	content, fromS3 := code.ZipFile, code.S3Bucket != nil || code.S3Key != nil
	switch image := now.PackageType == types.PackageTypeImage; {
	case image && (code.ImageUri == nil || fromS3 || content != nil):
		return invalid("Please provide ImageUri when PackageType is Image.")
	case image:
		parts := privateImage.FindStringSubmatch(*code.ImageUri)
		if parts == nil {
			return invalid("Source image %s is not valid. Provide a valid source image.", *code.ImageUri)
		}
		digest := fmt.Sprintf("%x", sha256.Sum256([]byte(*code.ImageUri)))
		v.Code = types.FunctionCodeLocation{RepositoryType: new("ECR"), ImageUri: code.ImageUri, ResolvedImageUri: new(parts[1] + "@sha256:" + digest)}
		now.CodeSha256 = &digest
		return nil
	case code.ImageUri != nil:
		return invalid("Please don't provide ImageUri when PackageType is Zip.")
	case fromS3 && content != nil:
		return invalid("Please do not provide other FunctionCode parameters when providing a ZipFile.")
	case code.S3Bucket != nil && code.S3Key != nil:
		content = []byte(*code.S3Bucket + "/" + *code.S3Key + "?" + aws.ToString(code.S3ObjectVersion))
	case content == nil:
		return invalid("Please provide a source for function code.")
	default:
		if archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content))); err != nil {
			return invalid("Could not unzip uploaded file. Please check your file, then try to upload again.")
		} else if len(archive.File) == 0 {
			return invalid("Uploaded file must be a non-empty zip")
		}
	}
	sum := sha256.Sum256(content)
	now.CodeSha256, now.CodeSize = new(base64.StdEncoding.EncodeToString(sum[:])), int64(len(content))
	v.Code = types.FunctionCodeLocation{RepositoryType: new("S3"), SourceKMSKeyArn: code.SourceKMSKeyArn}
	return nil
}

func (v *version) configure(c *cloud.Call, in *lambda.UpdateFunctionConfigurationInput) error {
	now := &v.Configuration
	if in.CapacityProviderConfig != nil || in.DurableConfig != nil {
		return c.Lacks("durable functions and Lambda's managed instances")
	}
	if err := cmp.Or(c.Pattern("role", in.Role, `arn:(aws[a-zA-Z-]*)?:iam::\d{12}:role/?[a-zA-Z_0-9+=,.@\-_/]+`),
		c.Range("memorySize", in.MemorySize, 128, 10240), c.Range("timeout", in.Timeout, 1, 900), c.Length("description", in.Description, 0, 256),
		cloud.Enum(c, "runtime", in.Runtime), c.Count("layers", len(in.Layers), 0, 5)); err != nil {
		return err
	}
	now.Role, now.Description, now.Handler = cmp.Or(in.Role, now.Role), cmp.Or(in.Description, now.Description), cmp.Or(in.Handler, now.Handler)
	now.Runtime, now.MemorySize, now.Timeout = cmp.Or(in.Runtime, now.Runtime), cmp.Or(in.MemorySize, now.MemorySize), cmp.Or(in.Timeout, now.Timeout)
	if in.KMSKeyArn != nil {
		now.KMSKeyArn = unlessEmpty(in.KMSKeyArn, *in.KMSKeyArn == "")
	}
	if in.Layers != nil {
		now.Layers = nil
		for _, arn := range in.Layers {
			now.Layers = append(now.Layers, types.Layer{Arn: &arn})
		}
	}
	if in.FileSystemConfigs != nil {
		now.FileSystemConfigs = in.FileSystemConfigs
	}
	if in.DeadLetterConfig != nil {
		now.DeadLetterConfig = unlessEmpty(in.DeadLetterConfig, aws.ToString(in.DeadLetterConfig.TargetArn) == "")
	}
	if image := in.ImageConfig; image != nil {
		now.ImageConfigResponse = unlessEmpty(&types.ImageConfigResponse{ImageConfig: image},
			len(image.Command)+len(image.EntryPoint) == 0 && aws.ToString(image.WorkingDirectory) == "")
	}
	if in.TracingConfig != nil {
		now.TracingConfig = &types.TracingConfigResponse{Mode: in.TracingConfig.Mode}
	}
	if in.SnapStart != nil {
		now.SnapStart = &types.SnapStartResponse{ApplyOn: in.SnapStart.ApplyOn, OptimizationStatus: types.SnapStartOptimizationStatusOff}
	}
	if in.EphemeralStorage != nil {
		if err := cmp.Or(c.Require(in.EphemeralStorage, "Size"), c.Range("ephemeralStorage.size", in.EphemeralStorage.Size, 512, 10240)); err != nil {
			return err
		}
		now.EphemeralStorage = in.EphemeralStorage
	}
	if err := cmp.Or(setEnvironment(c, now, in.Environment), setLogging(now, in.LoggingConfig), setNetwork(c, now, in.VpcConfig)); err != nil {
		return err
	}
	switch image := now.PackageType == types.PackageTypeImage; {
	case image && (now.Handler != nil || now.Runtime != "" || len(now.Layers) > 0):
		return invalid("Please don't provide Handler or Runtime or Layer when the intended function PackageType is Image.")
	case !image && (now.Handler == nil || now.Runtime == ""):
		return invalid("Runtime and Handler are mandatory parameters for functions created with deployment packages.")
	case in.Role != nil && !iam.Assumable(c, *in.Role, "lambda.amazonaws.com"):
		return invalid("The role defined for the function cannot be assumed by Lambda.")
	case in.VpcConfig != nil && len(in.VpcConfig.SubnetIds) > 0 && !iam.Allows(c, *now.Role, "ec2:CreateNetworkInterface"):
		return invalid("The provided execution role does not have permissions to call CreateNetworkInterface on EC2")
	}
	return nil
}

func unlessEmpty[T any](value *T, empty bool) *T {
	if empty {
		return nil
	}
	return value
}

var reservedVariables = strings.Fields(`_HANDLER AWS_REGION AWS_DEFAULT_REGION AWS_EXECUTION_ENV AWS_ACCESS_KEY AWS_ACCESS_KEY_ID
	AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_LAMBDA_FUNCTION_NAME AWS_LAMBDA_FUNCTION_MEMORY_SIZE AWS_LAMBDA_FUNCTION_VERSION
	AWS_LAMBDA_LOG_GROUP_NAME AWS_LAMBDA_LOG_STREAM_NAME AWS_LAMBDA_RUNTIME_API LAMBDA_TASK_ROOT LAMBDA_RUNTIME_DIR`)

func setEnvironment(c *cloud.Call, now *types.FunctionConfiguration, environment *types.Environment) error {
	if environment == nil {
		return nil
	}
	size := 0
	for _, key := range slices.Sorted(maps.Keys(environment.Variables)) {
		if slices.Contains(reservedVariables, key) {
			return invalid("Lambda was unable to configure your environment variables because the environment variables you have provided "+
				"contains reserved keys that are currently not supported for modification. Reserved keys used in this request: %s", key)
		} else if err := c.Pattern("environment.variables", &key, `[a-zA-Z]([a-zA-Z0-9_])+`); err != nil {
			return err
		}
		size += len(key) + len(environment.Variables[key])
	}
	if size > 4096 {
		return invalid("Lambda was unable to configure your environment variables because the environment variables you have provided exceeded the 4KB limit.")
	}
	now.Environment = unlessEmpty(&types.EnvironmentResponse{Variables: environment.Variables}, size == 0)
	return nil
}

func setLogging(now *types.FunctionConfiguration, logging *types.LoggingConfig) error {
	if logging == nil {
		return nil
	}
	logging.LogFormat, logging.LogGroup = cmp.Or(logging.LogFormat, types.LogFormatText), cmp.Or(logging.LogGroup, new("/aws/lambda/"+*now.FunctionName))
	if logging.LogFormat == types.LogFormatJson {
		logging.ApplicationLogLevel = cmp.Or(logging.ApplicationLogLevel, types.ApplicationLogLevelInfo)
		logging.SystemLogLevel = cmp.Or(logging.SystemLogLevel, types.SystemLogLevelInfo)
	} else if logging.ApplicationLogLevel != "" || logging.SystemLogLevel != "" {
		return invalid(
			"LogLevel is not supported when LogFormat is set to 'Text'. Remove LogLevel from your request or change the LogFormat to 'JSON' and try again.")
	}
	now.LoggingConfig = logging
	return nil
}

func setNetwork(c *cloud.Call, now *types.FunctionConfiguration, network *types.VpcConfig) error {
	if network == nil {
		return nil
	}
	if (len(network.SubnetIds) == 0) != (len(network.SecurityGroupIds) == 0) {
		return invalid("SubnetIds and SecurityIds must coexist or be both empty list.")
	}
	vpc := ""
	for _, id := range network.SubnetIds {
		subnet := ec2.Subnet(c, id)
		if subnet == nil {
			return invalid("Error occurred while DescribeSubnets. EC2 Error Code: "+
				"InvalidSubnetID.NotFound. EC2 Error Message: The subnet ID '%s' does not exist", id)
		} else if vpc = cmp.Or(vpc, *subnet.VpcId); vpc != *subnet.VpcId {
			return invalid("Subnets are required to be in the same VPC.")
		}
	}
	for _, id := range network.SecurityGroupIds {
		if group := ec2.SecurityGroup(c, id); group == nil {
			return invalid(
				"Error occurred while DescribeSecurityGroups. EC2 Error Code: InvalidGroup.NotFound. "+
					"EC2 Error Message: The security group '%s' does not exist", id)
		} else if *group.VpcId != vpc {
			return invalid("Security Groups are required to be in the same VPC.")
		}
	}
	now.VpcConfig = &types.VpcConfigResponse{
		VpcId: &vpc, SubnetIds: network.SubnetIds, SecurityGroupIds: network.SecurityGroupIds,
		Ipv6AllowedForDualStack: cmp.Or(network.Ipv6AllowedForDualStack, new(false)),
	}
	return nil
}

// attach gives the function an interface in each of its subnets, in place of those that it had.
func (f *function) attach(c *cloud.Call, now *types.FunctionConfiguration) error {
	var held []string
	network := cmp.Or(now.VpcConfig, &types.VpcConfigResponse{})
	for _, subnet := range network.SubnetIds {
		nic, err := ec2.Hold(c, ec2.Holder{
			SubnetID: subnet, Groups: network.SecurityGroupIds, Description: "AWS Lambda VPC ENI-" + *now.FunctionName, Requester: "lambda", Type: "lambda",
		})
		if err != nil {
			release(c, held)
			return invalid("Error occurred while CreateNetworkInterface. %s", err)
		}
		held = append(held, *nic.NetworkInterfaceId)
	}
	release(c, f.Interfaces)
	f.Interfaces = held
	return nil
}

func release(c *cloud.Call, interfaces []string) {
	for _, id := range interfaces {
		ec2.Release(c, id, c.After(cloud.Draining))
	}
}
