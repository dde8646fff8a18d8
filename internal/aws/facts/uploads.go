package facts

import "berth/internal/provider/relate"

// markUploads names the arguments that hold the path of a file whose content is deployed.
func markUploads(all map[string]relate.TypeFacts) {
	for typeName, argument := range map[string]string{
		"aws_lambda_function": "filename", "aws_lambda_layer_version": "filename", "aws_s3_object": "source", "aws_s3_bucket_object": "source",
	} {
		facts := all[typeName]
		facts.Upload = argument
		all[typeName] = facts
	}
}
