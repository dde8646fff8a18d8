package v011

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hil/ast"

	"berth/internal/base/diag"
)

// signatures has each function of 0.11.14: a letter for each parameter, the last of which repeats, and one for the result.
// Parameters are strings (s), strings that are compared or handed back (S), whole numbers (i), floats (f) or anything (a).
// Results may also be a boolean (b), a list of strings (l), or shaped like the arguments (=).
var signatures = map[string]string{
	"abs": "f f", "base64decode": "s s", "base64encode": "s s", "base64gzip": "s s", "base64sha256": "s s", "base64sha512": "s s",
	"basename": "s s", "bcrypt": "s s", "ceil": "f i", "chomp": "s s", "chunklist": "ai =", "cidrhost": "si s", "cidrnetmask": "s s",
	"cidrsubnet": "si s", "coalesce": "S s", "coalescelist": "a =", "compact": "a l", "concat": "a =", "contains": "aS b",
	"dirname": "s s", "distinct": "a =", "element": "ai s", "file": "s s", "filebase64sha256": "s s", "filebase64sha512": "s s",
	"filemd5": "s s", "filesha1": "s s", "filesha256": "s s", "filesha512": "s s", "flatten": "a =", "floor": "f i",
	"format": "sa s", "formatlist": "sa l", "indent": "is s", "index": "aS i", "join": "sa s", "jsonencode": "a s", "keys": "a l",
	"length": "a i", "list": "a =", "log": "f f", "lookup": "asS s", "lower": "s s", "map": "a =", "matchkeys": "a =", "max": "f f",
	"md5": "s s", "merge": "a =", "min": "f f", "pathexpand": "s s", "pow": "f f", "replace": "s s", "rsadecrypt": "s s",
	"sha1": "s s", "sha256": "s s", "sha512": "s s", "signum": "i i", "slice": "ai =", "sort": "a l", "split": "s l", "substr": "si s",
	"timeadd": "s s", "timestamp": "s s", "title": "s s", "transpose": "a =", "trimspace": "s s", "upper": "s s", "urlencode": "s s",
	"uuid": "s s", "values": "a =", "zipmap": "a =",
}

// ofFile names the function that does the same to a file. Today's file refuses binary content.
var ofFile = map[string]string{
	"base64encode": "filebase64", "base64sha256": "filebase64sha256", "base64sha512": "filebase64sha512",
	"md5": "filemd5", "sha1": "filesha1", "sha256": "filesha256", "sha512": "filesha512",
}

func (in *interpolation) call(n *ast.Call) expr {
	at := in.find(n.Func)
	parameters, result, known := strings.Cut(signatures[n.Func], " ")
	if !known {
		in.refuse(at, "Call to unknown function", "Terraform 0.11 has no function named %q, and this module is read as 0.11.%s",
			n.Func, diag.Suggest(n.Func, maps.Keys(signatures)))
		return stringLiteral("")
	}
	outer := in.inPath
	in.inPath = strings.HasPrefix(n.Func, "file")
	args := in.each(n.Args)
	in.inPath = outer
	for i, arg := range args {
		switch parameters[min(i, len(parameters)-1)] {
		case 's':
			args[i] = arg.asText()
		case 'S':
			args[i] = arg.asString()
		case 'i':
			args[i] = arg.operand(intKind)
		}
	}
	e := expr{text: n.Func + "(" + texts(args) + ")"}
	e.kind = map[string]kind{"s": stringKind, "i": intKind, "f": floatKind, "b": boolKind}[result]
	if result == "l" {
		e.shape = listOf(shape{kind: stringKind})
	}
	if len(args) > 0 || n.Func == "list" || n.Func == "map" {
		e = in.adjust(n.Func, at, e, args)
	}
	e.sensitive = common(args).sensitive
	e.text = from(span{at.start, max(at.end, in.node.start+in.cursor)}, e.text)
	return e
}

// adjust corrects the plain call e where the function has gone or changed, and says more of its result.
func (in *interpolation) adjust(name string, at span, e expr, args []expr) expr {
	switch name {
	case "list":
		in.needs(at, "list()")
		for i, arg := range args {
			args[i] = arg.stored()
		}
		return expr{shape: listOf(common(args)), text: "[" + texts(args) + "]", filled: len(args) > 0}
	case "map":
		in.needs(at, "map()")
		return in.mapCall(at, args)
	case "coalesce": // Today it is an error for all to be empty.
		if !slices.ContainsFunc(args, func(arg expr) bool { return arg.literal != nil && !arg.blank }) {
			e.text, e.blank = "concat(compact(["+texts(args)+`]), [""])[0]`, common(args).blank
		}
	case "coalescelist":
		e.shape = listOf(elementsOf(args))
		if !slices.ContainsFunc(args, func(arg expr) bool { return arg.filled }) {
			e.text = "concat([for candidate in [" + texts(args) + "] : candidate if length(candidate) > 0], [[]])[0]"
		}
	case "lookup":
		e.typed, e.blank = args[0].typed, len(args) > 2 && args[2].blank
		if len(args) == 2 {
			e.text = args[0].within(term) + "[" + args[1].text + "]"
		}
	case "element":
		e.typed, e.blank = args[0].typed, args[0].inner().blank
	case "concat":
		e.shape, e.filled = listOf(elementsOf(args)), slices.ContainsFunc(args, func(arg expr) bool { return arg.filled })
	case "merge":
		e.shape = mapOf(elementsOf(args))
	case "distinct", "slice", "matchkeys", "values":
		e.shape = listOf(args[0].inner())
	case "chunklist":
		e.shape = listOf(listOf(args[0].inner()))
	case "flatten":
		e.shape = shape{kind: listKind, typed: args[0].typed}
	case "zipmap":
		e.shape = mapOf(args[len(args)-1].inner())
	case "transpose":
		e.shape = mapOf(listOf(shape{kind: stringKind}))
	case "join":
		e.blank = len(args) > 1 && args[0].blank
	case "file":
		e.path = args[0].text
	case "format", "formatlist":
		in.checkVerbs(at, args, name == "formatlist")
	case "length", "substr":
		e.natural = name == "length"
		if args[0].kind == stringKind && args[0].nonASCII {
			in.note(at, "Strings are measured in characters today",
				"0.11's %s counted bytes, and this string has characters of several bytes, so the result differs. Correct the numbers if that matters.", name)
		}
	case "index", "abs":
		e.natural = true
	case "ceil", "floor", "min":
		e.natural = !slices.ContainsFunc(args, func(arg expr) bool { return !arg.natural })
	case "max":
		e.natural = slices.ContainsFunc(args, func(arg expr) bool { return arg.natural })
	default:
		if twin := ofFile[name]; twin != "" && len(args) == 1 && args[0].path != "" {
			e.text = twin + "(" + args[0].path + ")"
		}
	}
	return e
}

func elementsOf(collections []expr) shape {
	elements := make([]expr, len(collections))
	for i, collection := range collections {
		elements[i].shape = collection.inner()
	}
	return common(elements)
}

func (in *interpolation) mapCall(at span, args []expr) expr {
	if len(args)%2 != 0 {
		in.refuse(at, "Invalid function argument", "map takes pairs of a key and a value, and has %d arguments here.", len(args))
		return expr{text: "{}"}
	}
	var pairs []string
	var values []expr
	for pair := range slices.Chunk(args, 2) {
		name, value := "("+pair[0].text+")", pair[1]
		if pair[0].literal != nil {
			name = objectKey(*pair[0].literal)
		}
		switch {
		case value.kind != boolKind:
			value = value.stored()
		case value.literal != nil:
			value = stringLiteral(digit(*value.literal == "true"))
		default:
			value = value.rewritten(stringKind, value.within(disjunction)+` ? "1" : "0"`)
		}
		pairs, values = append(pairs, name+" = "+value.text), append(values, value)
	}
	return expr{shape: mapOf(common(values)), text: "{" + strings.Join(pairs, ", ") + "}"}
}

var verbPattern = regexp.MustCompile(`%[-+# 0-9.]*([a-zA-Z%\[])`)

// checkVerbs flags a verb that does not fit its argument. 0.11 wrote Go's complaint into the result.
func (in *interpolation) checkVerbs(at span, args []expr, spreadsLists bool) {
	if args[0].literal == nil {
		return
	}
	fitting := map[kind]string{stringKind: "sqv", intKind: "dvxXob", floatKind: "feEgGv", boolKind: "tv", mapKind: ""}
	if !spreadsLists {
		fitting[listKind] = ""
	}
	rest := args[1:]
	for _, match := range verbPattern.FindAllStringSubmatch(*args[0].literal, -1) {
		if match[1] == "[" || len(rest) == 0 {
			return
		} else if match[1] == "%" {
			continue
		}
		if verbs, known := fitting[rest[0].kind]; known && !strings.Contains(verbs, match[1]) {
			in.note(at, "Format verb does not fit its argument",
				`0.11 did not convert the argument for %s, and wrote text such as "%%!d(string=1)" instead. `+
					`Today it is converted, so the result differs.`, match[0])
		}
		rest = rest[1:]
	}
}
