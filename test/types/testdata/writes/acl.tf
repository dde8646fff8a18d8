# VpcId from ec2 CreateVpc {"CidrBlock": "10.0.0.0/16"}
# NetworkAclId from ec2 CreateNetworkAcl {"VpcId": "$VpcId"}
# SubnetId from ec2 CreateSubnet {"VpcId": "$VpcId", "CidrBlock": "10.0.0.0/24"}
# NetworkAclAssociationId from ec2 DescribeNetworkAcls {"Filters": [{"Name": "association.subnet-id", "Values": ["$SubnetId"]}]}
# NewAssociationId from ec2 ReplaceNetworkAclAssociation {"AssociationId": "$NetworkAclAssociationId", "NetworkAclId": "$NetworkAclId"}
# NetworkAclId from ec2 DescribeNetworkAcls {"Filters": [{"Name": "vpc-id", "Values": ["$VpcId"]}, {"Name": "default", "Values": ["true"]}]}

variable "NetworkAclId" {}
variable "SubnetId" {}

resource "aws_default_network_acl" "main" {
  default_network_acl_id = var.NetworkAclId
  subnet_ids             = [var.SubnetId]
}
