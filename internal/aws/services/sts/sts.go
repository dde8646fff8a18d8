// Package sts holds the data sources that say where a provider block points: account, region and partition.
package sts

import (
	"slices"
	"strings"

	"berth/internal/aws/model"
	"berth/internal/aws/native"
)

type caller struct {
	native.Global
	AccountID string `tf:"account_id,output" api:"Account"`
	ARN       string `tf:"arn,output"`
	UserID    string `tf:"user_id,output"`
}

var CallerData = native.Data[caller]{
	Name: "aws_caller_identity",
	Read: func(c *native.Call, m *caller) error {
		identity, err := c.Session.Caller()
		model.FromAPI(m, identity)
		m.ID = m.AccountID
		return err
	},
}

type partition struct {
	native.Global
	Partition        string `tf:"partition,output"`
	DNSSuffix        string `tf:"dns_suffix,output"`
	ReverseDNSPrefix string `tf:"reverse_dns_prefix,output"`
}

var PartitionData = native.Data[partition]{
	Name: "aws_partition",
	Read: func(c *native.Call, m *partition) error {
		m.ID, m.Partition, m.DNSSuffix = c.Partition().ID, c.Partition().ID, c.Partition().DNSSuffix
		labels := strings.Split(m.DNSSuffix, ".")
		slices.Reverse(labels)
		m.ReverseDNSPrefix = strings.Join(labels, ".")
		return nil
	},
}
