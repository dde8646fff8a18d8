package iam

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"berth/internal/aws/native"
	"berth/internal/aws/same"
)

// documentSource must give the official provider's JSON byte for byte, as it ends up in hashes and other resources.
type documentSource struct {
	native.Global
	JSON         string           `tf:"json,output"`
	MinifiedJSON string           `tf:"minified_json,output"`
	Version      string           `tf:"version" default:"2012-10-17" oneof:"2008-10-17 2012-10-17"`
	PolicyID     string           `tf:"policy_id"`
	Statements   []statementBlock `tf:"statement"`
	Sources      []same.JSON      `tf:"source_policy_documents"`
	Overrides    []same.JSON      `tf:"override_policy_documents"`
	Source       same.JSON        `tf:"source_json,deprecated" instead:"Use source_policy_documents."`
	Override     same.JSON        `tf:"override_json,deprecated" instead:"Use override_policy_documents."`
}

type statementBlock struct {
	Sid           string           `tf:"sid"`
	Effect        string           `tf:"effect" default:"Allow" oneof:"Allow Deny"`
	Actions       []string         `tf:"actions,set"`
	NotActions    []string         `tf:"not_actions,set"`
	Resources     []string         `tf:"resources,set"`
	NotResources  []string         `tf:"not_resources,set"`
	Principals    []principalBlock `tf:"principals,set"`
	NotPrincipals []principalBlock `tf:"not_principals,set"`
	Conditions    []conditionBlock `tf:"condition,set"`
}

type principalBlock struct {
	Type        string   `tf:"type,required"`
	Identifiers []string `tf:"identifiers,required,set"`
}

type conditionBlock struct {
	Test     string   `tf:"test,required"`
	Variable string   `tf:"variable,required"`
	Values   []string `tf:"values,required"`
}

var DocumentData = native.Data[documentSource]{
	Name: "aws_iam_policy_document",
	Read: func(_ *native.Call, s *documentSource) error {
		merged, err := s.merged()
		if err != nil {
			return err
		}
		indented, err := json.MarshalIndent(merged, "", "  ")
		minified, minifyErr := json.Marshal(merged)
		s.JSON, s.MinifiedJSON, s.ID = string(indented), string(minified), checksum(string(indented))
		return cmp.Or(err, minifyErr)
	},
}

func (s *documentSource) merged() (merged document, err error) {
	sources, err := parseDocuments("source_policy_documents", s.Sources, s.Source)
	if err != nil {
		return merged, err
	}
	overrides, err := parseDocuments("override_policy_documents", s.Overrides, s.Override)
	if err != nil {
		return merged, err
	}
	own := document{Version: s.Version, ID: s.PolicyID}
	for _, block := range s.Statements {
		built, err := block.build(s.Version)
		if err != nil {
			return merged, err
		}
		own.Statement = append(own.Statement, built)
	}
	if err := cmp.Or(uniqueSids("source_policy_documents", sources...), uniqueSids("the statement blocks", own)); err != nil {
		return merged, err
	}
	for _, layer := range slices.Concat(sources, []document{own}, overrides) {
		merged.overlay(layer)
	}
	return merged, nil
}

func (b statementBlock) build(version string) (statement, error) {
	var err error
	// Configurations write a policy variable as &{name}, since ${name} would be interpolated.
	expand := func(values []string) []string {
		expanded := make([]string, len(values))
		for i, value := range values {
			if expanded[i] = strings.ReplaceAll(value, "&{", "${"); expanded[i] != value && version == "2008-10-17" {
				err = errors.New("policy variables, written &{name}, need version 2012-10-17")
			}
		}
		return expanded
	}
	group := func(blocks []principalBlock) (grouped principals) {
		for _, p := range inSetOrder(blocks, principalBlock.fingerprint) {
			grouped.add(p.Type, descending(expand(p.Identifiers)), len(p.Identifiers) != 1)
		}
		return grouped
	}
	built := statement{
		Sid: b.Sid, Effect: b.Effect,
		Action: element(descending(b.Actions)), NotAction: element(descending(b.NotActions)),
		Resource: element(expand(descending(b.Resources))), NotResource: element(expand(descending(b.NotResources))),
		Principal: group(b.Principals), NotPrincipal: group(b.NotPrincipals),
	}
	for _, condition := range inSetOrder(b.Conditions, conditionBlock.fingerprint) {
		built.Condition.add(condition.Test, condition.Variable, expand(condition.Values))
	}
	return built, err
}

func checksum(text string) string { return fmt.Sprint(crc32.ChecksumIEEE([]byte(text))) }

// inSetOrder sorts as the official provider's sets do: by the decimal checksum of a fingerprint, as text.
// The order shows where two blocks add to one list.
func inSetOrder[T any](items []T, fingerprint func(T) string) []T {
	return slices.SortedFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(checksum(fingerprint(a)), checksum(fingerprint(b))) })
}

func terminated(values ...string) (text string) {
	for _, value := range values {
		text += value + ";"
	}
	return text
}

func (p principalBlock) fingerprint() string {
	identifiers := inSetOrder(p.Identifiers, func(identifier string) string { return terminated(identifier) })
	return "identifiers:{" + terminated(identifiers...) + "};type:" + terminated(p.Type)
}

func (c conditionBlock) fingerprint() string {
	return "test:" + terminated(c.Test) + "values:(" + terminated(c.Values...) + ");variable:" + terminated(c.Variable)
}
