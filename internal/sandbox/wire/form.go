package wire

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/traits"
)

const maxFormDepth = 32

// formNode is one step in the dotted names of a query request, such as Tags.member.1.Key.
type formNode struct {
	value    string
	children map[string]*formNode
}

// formReader turns form nodes into a tree. EC2 names members and numbers lists in its own way.
type formReader struct{ ec2 bool }

func formTree(form url.Values, schema *smithy.Schema, ec2 bool) (any, error) {
	root := &formNode{}
	for name, values := range form {
		if name == "Action" || name == "Version" || strings.HasPrefix(name, "X-Amz-") {
			continue
		}
		if strings.Count(name, ".") >= maxFormDepth {
			return nil, fmt.Errorf("a parameter is nested more than %d deep", maxFormDepth)
		}
		node := root
		for step := range strings.SplitSeq(name, ".") {
			if node.children == nil {
				node.children = map[string]*formNode{}
			}
			if node.children[step] == nil {
				node.children[step] = &formNode{}
			}
			node = node.children[step]
		}
		node.value = values[0]
	}
	return formReader{ec2}.structure(root, schema)
}

func (f formReader) read(node *formNode, schema *smithy.Schema) (any, error) {
	switch schema.Type() {
	case smithy.ShapeTypeStructure, smithy.ShapeTypeUnion:
		return f.structure(node, schema)
	case smithy.ShapeTypeList, smithy.ShapeTypeSet:
		return f.list(node, schema)
	case smithy.ShapeTypeMap:
		return f.entries(node, schema)
	}
	if len(node.children) > 0 {
		return nil, fmt.Errorf("%s takes a single value", schema.MemberName())
	}
	return text(node.value), nil
}

func (f formReader) structure(node *formNode, schema *smithy.Schema) (tree any, err error) {
	if node.value != "" {
		return nil, fmt.Errorf("%s takes a structure", schema.MemberName())
	}
	object := map[string]any{}
	for name, member := range members(schema) {
		key := f.name(member)
		if child := node.children[key]; child != nil {
			delete(node.children, key)
			if object[name], err = f.read(child, member); err != nil {
				return nil, err
			}
		}
	}
	// EC2 alone refuses what it does not know.
	if f.ec2 && len(node.children) > 0 {
		return nil, Errorf("UnknownParameter", "The parameter %s is not recognized", slices.Min(slices.Collect(maps.Keys(node.children))))
	}
	return object, nil
}

// list reads "Name=" as the empty list, which differs from a list that is not mentioned.
func (f formReader) list(node *formNode, schema *smithy.Schema) (any, error) {
	wrapper := ""
	if !f.ec2 {
		wrapper = itemName(schema)
	}
	nodes, err := numbered(node, wrapper, schema)
	if err != nil {
		return nil, err
	}
	items := make([]any, len(nodes))
	for i, item := range nodes {
		if items[i], err = f.read(item, schema.ListMember()); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (f formReader) entries(node *formNode, schema *smithy.Schema) (any, error) {
	nodes, err := numbered(node, "entry", schema)
	if err != nil {
		return nil, err
	}
	object := map[string]any{}
	for _, entry := range nodes {
		key, value := entry.children[xmlName(schema.MapKey(), "key")], entry.children[xmlName(schema.MapValue(), "value")]
		if key == nil || value == nil {
			return nil, fmt.Errorf("an entry of %s lacks its key or value", schema.MemberName())
		}
		if object[key.value], err = f.read(value, schema.MapValue()); err != nil {
			return nil, err
		}
	}
	return object, nil
}

// numbered orders the items under node.wrapper. Numbers may have gaps, since an empty structure leaves no trace.
func numbered(node *formNode, wrapper string, schema *smithy.Schema) ([]*formNode, error) {
	notNumbered := func() error { return fmt.Errorf("%s takes numbered items", schema.MemberName()) }
	if wrapper != "" && len(node.children) > 0 {
		if len(node.children) > 1 || node.children[wrapper] == nil {
			return nil, notNumbered()
		}
		node = node.children[wrapper]
	}
	if node.value != "" {
		return nil, notNumbered()
	}
	numbers := make(map[*formNode]uint64, len(node.children))
	for step, child := range node.children {
		n, err := strconv.ParseUint(step, 10, 32)
		if err != nil {
			return nil, notNumbered()
		}
		numbers[child] = n
	}
	return slices.SortedFunc(maps.Keys(numbers), func(a, b *formNode) int { return cmp.Compare(numbers[a], numbers[b]) }), nil
}

func (f formReader) name(member *smithy.Schema) string {
	name := xmlName(member, member.MemberName())
	if !f.ec2 {
		return name
	}
	if own, ok := smithy.SchemaTrait[*traits.EC2QueryName](member); ok {
		return own.Name
	}
	return strings.ToUpper(name[:1]) + name[1:]
}
