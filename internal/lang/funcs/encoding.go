package funcs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode/utf8"

	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

// MaxText is the most bytes that a function reads from a file or unpacks into one string.
const MaxText = 256 << 20

var errTooLong = fmt.Errorf("it is larger than %d MiB, the limit for one string", MaxText>>20)

func readText(source io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(source, MaxText+1))
	if len(content) > MaxText {
		return nil, errTooLong
	}
	return content, err
}

func base64Value(content []byte) cty.Value {
	return cty.StringVal(base64.StdEncoding.EncodeToString(content))
}

func (t text) decodeBase64() ([]byte, error) {
	content, err := base64.StdEncoding.DecodeString(t.value)
	if err != nil {
		return nil, fmt.Errorf("%s is not base64", t)
	}
	return content, nil
}

var base64EncodeFunc = mapText("str", func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) })

var base64DecodeFunc = fromText("str", cty.String, func(encoded text) (cty.Value, error) {
	content, err := encoded.decodeBase64()
	if err == nil && !utf8.Valid(content) {
		err = errors.New("the decoded bytes are not UTF-8 text")
	}
	return cty.StringVal(string(content)), err
})

var base64GzipFunc = returning(cty.String, texts("str"), func(args []cty.Value) (cty.Value, error) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := io.WriteString(packer, args[0].AsString())
	// The flush adds an empty block. Terraform and OpenTofu write one, and other bytes would replace instances.
	err = errors.Join(err, packer.Flush(), packer.Close())
	return base64Value(packed.Bytes()), err
})

var base64GunzipFunc = fromText("str", cty.String, func(encoded text) (cty.Value, error) {
	packed, err := encoded.decodeBase64()
	if err != nil {
		return cty.NilVal, err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return cty.NilVal, fmt.Errorf("the decoded bytes are not gzip: %w", err)
	}
	content, err := readText(unpacker)
	if err != nil {
		return cty.NilVal, fmt.Errorf("the gzip data cannot be unpacked: %w", err)
	}
	return cty.StringVal(string(content)), nil
})

func charset(arg cty.Value) (codec encoding.Encoding, name string, err error) {
	codec, _ = ianaindex.IANA.Encoding(arg.AsString())
	if codec == nil {
		return nil, "", function.NewArgErrorf(1, "berth knows no encoding named %q; use an IANA name such as UTF-16LE", arg.AsString())
	}
	name, err = ianaindex.IANA.Name(codec)
	return codec, name, err
}

var textEncodeFunc = returning(cty.String, texts("string", "encoding"), func(args []cty.Value) (cty.Value, error) {
	codec, name, err := charset(args[1])
	if err != nil {
		return cty.NilVal, err
	}
	encoded, err := codec.NewEncoder().Bytes([]byte(args[0].AsString()))
	if err != nil {
		return cty.NilVal, function.NewArgErrorf(0, "%s has no code for some of the string's characters", name)
	}
	return base64Value(encoded), nil
})

var textDecodeFunc = returning(cty.String, texts("source", "encoding"), func(args []cty.Value) (cty.Value, error) {
	codec, name, err := charset(args[1])
	if err != nil {
		return cty.NilVal, err
	}
	encoded, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if offset, corrupt := errors.AsType[base64.CorruptInputError](err); corrupt {
		return cty.NilVal, function.NewArgErrorf(0, "it is not base64, from byte %d on", int64(offset))
	}
	decoded, err := codec.NewDecoder().String(string(encoded))
	if err != nil || strings.ContainsRune(decoded, utf8.RuneError) {
		return cty.NilVal, function.NewArgErrorf(0, "the decoded bytes are not %s text", name)
	}
	return cty.StringVal(decoded), nil
})

var urlEncodeFunc = mapText("str", url.QueryEscape)

var urlDecodeFunc = returning(cty.String, texts("str"), func(args []cty.Value) (cty.Value, error) {
	decoded, err := url.QueryUnescape(args[0].AsString())
	if err != nil {
		return cty.NilVal, fmt.Errorf("%q is not URL-encoded: %w", args[0].AsString(), err)
	}
	return cty.StringVal(decoded), nil
})

// maxDepth is encoding/json's limit. cty's decoders recurse with none.
const maxDepth = 10_000

func shallow(decode function.Function, tooDeep func(source string) bool) function.Function {
	return function.New(facade(decode, func(args []cty.Value) (cty.Value, error) {
		if source, _ := args[0].Unmark(); source.IsKnown() && !source.IsNull() && len(source.AsString()) > maxDepth && tooDeep(source.AsString()) {
			return cty.NilVal, function.NewArgErrorf(0, "a document may nest 10,000 deep")
		}
		return decode.Call(args)
	}))
}

var jsonDecodeFunc = shallow(stdlib.JSONDecodeFunc, func(source string) bool {
	err := json.Unmarshal([]byte(source), new(json.RawMessage))
	return err != nil && strings.HasSuffix(err.Error(), "exceeded max depth")
})

// The YAML count is rough, as it includes brackets in strings: it takes 10,000 unclosed ones to matter.
var yamlDecodeFunc = shallow(yaml.YAMLDecodeFunc, func(source string) bool {
	depth := 0
	for i := 0; i < len(source) && depth <= maxDepth; i++ {
		switch source[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(0, depth-1)
		}
	}
	return depth > maxDepth || strings.Contains(source, strings.Repeat("- ", maxDepth+1))
})
