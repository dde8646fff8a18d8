// Package funcs holds the functions of the language, with the results, types, marks and errors
// that they have in OpenTofu 1.11.
//
// Call them through HCL: lookup, element and length, like try and can, decode their own arguments.
package funcs

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"time"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"berth/internal/base/environ"
)

const namespace = "core::"

// Env is what the functions know of the run.
type Env struct {
	Environ  environ.Env // Where relative paths start, and the variables.
	PlanTime time.Time   // The result of plantimestamp, which is unknown if this is zero.
	Pure     bool        // Makes timestamp, uuid and bcrypt unknown, as they are until apply.
	Seen     *Seen       // Is told what the functions find on disk; may be nil.
	Console  bool        // Adds type.
}

// Table returns every function, under its own name and under core::. The caller may add to the map.
func Table(env Env) map[string]function.Function {
	named, dir := selfContained(), folder{env.Environ, env.Seen}
	maps.Copy(named, dir.functions())
	named["plantimestamp"] = planTimestamp(env.PlanTime)
	if env.Pure {
		for _, name := range []string{"bcrypt", "timestamp", "uuid"} {
			named[name] = function.Unpredictable(named[name])
		}
	}
	if env.Console {
		named["type"] = typeFunc
	}

	table := make(map[string]function.Function, 2*len(named)+4)
	for name, fn := range named {
		table[name], table[namespace+name] = fn, fn
	}
	maps.Copy(table, templates{dir: dir, table: maps.Clone(table)}.functions())
	return table
}

func selfContained() map[string]function.Function {
	return map[string]function.Function{
		// Numbers.
		"abs":      stdlib.AbsoluteFunc,
		"ceil":     stdlib.CeilFunc,
		"floor":    stdlib.FloorFunc,
		"log":      stdlib.LogFunc,
		"max":      stdlib.MaxFunc,
		"min":      stdlib.MinFunc,
		"parseint": discreet(stdlib.ParseIntFunc),
		"pow":      stdlib.PowFunc,
		"signum":   signumFunc,
		"sum":      sumFunc,

		// Strings.
		"chomp":       stdlib.ChompFunc,
		"endswith":    endsWithFunc,
		"format":      stdlib.FormatFunc,
		"formatlist":  stdlib.FormatListFunc,
		"indent":      indentFunc,
		"join":        stdlib.JoinFunc,
		"lower":       stdlib.LowerFunc,
		"regex":       discreet(stdlib.RegexFunc),
		"regexall":    discreet(stdlib.RegexAllFunc),
		"replace":     discreet(replaceFunc),
		"split":       stdlib.SplitFunc,
		"startswith":  startsWithFunc,
		"strcontains": strContainsFunc,
		"strrev":      stdlib.ReverseFunc,
		"substr":      stdlib.SubstrFunc,
		"title":       stdlib.TitleFunc,
		"trim":        stdlib.TrimFunc,
		"trimprefix":  stdlib.TrimPrefixFunc,
		"trimspace":   stdlib.TrimSpaceFunc,
		"trimsuffix":  stdlib.TrimSuffixFunc,
		"upper":       stdlib.UpperFunc,

		// Collections.
		"alltrue":         allTrueFunc,
		"anytrue":         anyTrueFunc,
		"chunklist":       stdlib.ChunklistFunc,
		"coalesce":        coalesceFunc,
		"coalescelist":    stdlib.CoalesceListFunc,
		"compact":         stdlib.CompactFunc,
		"concat":          stdlib.ConcatFunc,
		"contains":        containsFunc,
		"distinct":        stdlib.DistinctFunc,
		"element":         unwalked(stdlib.ElementFunc, narrowElement),
		"flatten":         stdlib.FlattenFunc,
		"index":           indexFunc,
		"keys":            stdlib.KeysFunc,
		"length":          unwalked(lengthFunc, narrowLength),
		"list":            retired("list", "tolist([ ... ])"),
		"lookup":          unwalked(lookupFunc, narrowLookup),
		"map":             retired("map", "tomap({ ... })"),
		"matchkeys":       matchKeysFunc,
		"merge":           stdlib.MergeFunc,
		"one":             oneFunc,
		"range":           stdlib.RangeFunc,
		"reverse":         stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc,
		"setproduct":      stdlib.SetProductFunc,
		"setsubtract":     stdlib.SetSubtractFunc,
		"setunion":        stdlib.SetUnionFunc,
		"slice":           stdlib.SliceFunc,
		"sort":            stdlib.SortFunc,
		"transpose":       discreet(transposeFunc),
		"values":          stdlib.ValuesFunc,
		"zipmap":          stdlib.ZipmapFunc,

		// Encodings.
		"base64decode":     base64DecodeFunc,
		"base64encode":     base64EncodeFunc,
		"base64gunzip":     base64GunzipFunc,
		"base64gzip":       base64GzipFunc,
		"csvdecode":        discreet(stdlib.CSVDecodeFunc),
		"jsondecode":       discreet(jsonDecodeFunc),
		"jsonencode":       stdlib.JSONEncodeFunc,
		"textdecodebase64": discreet(textDecodeFunc),
		"textencodebase64": discreet(textEncodeFunc),
		"urldecode":        discreet(urlDecodeFunc),
		"urlencode":        urlEncodeFunc,
		"yamldecode":       discreet(yamlDecodeFunc),
		"yamlencode":       yaml.YAMLEncodeFunc,

		// Paths.
		"basename": baseNameFunc,
		"dirname":  dirNameFunc,

		// Time.
		"formatdate": discreet(stdlib.FormatDateFunc),
		"timeadd":    discreet(stdlib.TimeAddFunc),
		"timecmp":    discreet(timeCompareFunc),
		"timestamp":  timestampFunc,

		// Hashes and ciphers.
		"base64sha256": digest{sha256.New, base64.StdEncoding.EncodeToString}.ofText(),
		"base64sha512": digest{sha512.New, base64.StdEncoding.EncodeToString}.ofText(),
		"bcrypt":       bcryptFunc,
		"md5":          digest{md5.New, hex.EncodeToString}.ofText(),
		"rsadecrypt":   discreet(rsaDecryptFunc),
		"sha1":         digest{sha1.New, hex.EncodeToString}.ofText(),
		"sha256":       digest{sha256.New, hex.EncodeToString}.ofText(),
		"sha512":       digest{sha512.New, hex.EncodeToString}.ofText(),
		"uuid":         uuidFunc,
		"uuidv5":       discreet(uuidV5Func),

		// Networks.
		"cidrcontains": discreet(cidrContainsFunc),
		"cidrhost":     discreet(cidrHostFunc),
		"cidrnetmask":  discreet(cidrNetmaskFunc),
		"cidrsubnet":   discreet(cidrSubnetFunc),
		"cidrsubnets":  discreet(cidrSubnetsFunc),

		// Types and marks.
		"can":             tryfunc.CanFunc,
		"ephemeralasnull": ephemeralAsNullFunc,
		"issensitive":     isSensitiveFunc,
		"nonsensitive":    nonsensitiveFunc,
		"sensitive":       sensitiveFunc,
		"tobool":          convertTo(cty.Bool),
		"tolist":          convertTo(cty.List(cty.DynamicPseudoType)),
		"tomap":           convertTo(cty.Map(cty.DynamicPseudoType)),
		"tonumber":        convertTo(cty.Number),
		"toset":           convertTo(cty.Set(cty.DynamicPseudoType)),
		"tostring":        convertTo(cty.String),
		"try":             tryfunc.TryFunc,
	}
}
