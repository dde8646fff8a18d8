// Package nesting measures text before HCL sees it. HCL parses and evaluates by recursion,
// and Go cannot recover from a stack overflow.
package nesting

import (
	"bytes"
	"encoding/json"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"berth/internal/base/diag"
)

// The limits on one piece of text.
const (
	MaxDepth     = 500    // Open brackets, quotes and template directives.
	MaxOperators = 10_000 // Operators chained in one expression.
)

// Lexer is one of hclsyntax's scanners.
type Lexer func(src []byte, filename string, start hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// Check refuses native syntax that nests past the limits. It tries ever longer prefixes,
// so that megabytes of brackets are refused without first becoming gigabytes of tokens.
func Check(lex Lexer, src []byte, filename string, start hcl.Pos) hcl.Diagnostics {
	if len(src) <= MaxDepth {
		return nil
	}
	for size := 64 << 10; ; size *= 8 {
		tokens, _ := lex(src[:min(size, len(src))], filename, start) // The parser reports bad tokens.
		if diags := checkTokenDepth(tokens); diags != nil || size >= len(src) {
			return diags
		}
	}
}

// nest is one open bracket, quote or template directive.
type nest struct {
	outer     int  // The operators chained in the nests around this one.
	operators int  // The same, with those of this nest's current item.
	byLine    bool // Whether a newline ends an item.
}

func checkTokenDepth(tokens hclsyntax.Tokens) hcl.Diagnostics {
	open := []nest{{byLine: true}}
	push := func(byLine bool) {
		chained := open[len(open)-1].operators
		open = append(open, nest{chained, chained, byLine})
	}
	pop := func() { open = open[:max(1, len(open)-1)] }
	previous := hclsyntax.TokenNil
	for _, token := range tokens {
		top := &open[len(open)-1]
		switch token.Type {
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			if top.byLine && bytes.HasSuffix(token.Bytes, []byte("\n")) {
				top.operators = top.outer
			}
			continue
		case hclsyntax.TokenComma:
			top.operators = top.outer
		case hclsyntax.TokenOBrack:
			top.operators++ // An index wraps what stands before it.
			push(false)
		case hclsyntax.TokenOBrace:
			push(true)
		case hclsyntax.TokenOParen, hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			push(false)
		case hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenCParen, hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc, hclsyntax.TokenTemplateSeqEnd:
			pop()
		case hclsyntax.TokenIdent:
			switch word, directive := string(token.Bytes), previous == hclsyntax.TokenTemplateControl; {
			case directive && (word == "if" || word == "for"):
				push(false)
			case directive && (word == "endif" || word == "endfor"):
				pop()
			case previous == hclsyntax.TokenOBrace && word == "for":
				top.byLine = false
			}
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash,
			hclsyntax.TokenPercent, hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr,
			hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
			hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			top.operators++
		}
		previous = token.Type
		if len(open)-1 > MaxDepth {
			return tooDeep(token.Range)
		}
		if open[len(open)-1].operators > MaxOperators {
			return diag.ErrorAt(token.Range, "Expression is too long",
				"One expression may chain %d operators. Move parts of it into local values.", MaxOperators)
		}
	}
	return nil
}

func tooDeep(at hcl.Range) hcl.Diagnostics {
	return diag.ErrorAt(at, "Nesting is too deep",
		"Blocks, brackets and templates may nest %d deep. Look for brackets left open, or move inner parts into local values.", MaxDepth)
}

// CheckJSON is Check for JSON, and for the templates in its strings.
func CheckJSON(src []byte, filename string) hcl.Diagnostics {
	at := func(offset int) hcl.Range {
		before := src[:offset]
		start := hcl.Pos{Line: 1 + bytes.Count(before, []byte("\n")), Column: offset - bytes.LastIndexByte(before, '\n'), Byte: offset}
		return hcl.Range{Filename: filename, Start: start, End: hcl.Pos{Line: start.Line, Column: start.Column + 1, Byte: offset + 1}}
	}
	depth := 0
	for i := 0; i < len(src); i++ {
		switch src[i] {
		case '[', '{':
			depth++
			if depth > MaxDepth {
				return tooDeep(at(i))
			}
		case ']', '}':
			depth = max(0, depth-1)
		case '"':
			start := i
			for i++; i < len(src) && src[i] != '"' && src[i] >= ' '; i++ {
				if src[i] == '\\' {
					i++
				}
			}
			var text string
			if i-start > MaxDepth && i < len(src) && json.Unmarshal(src[start:i+1], &text) == nil {
				if diags := Check(hclsyntax.LexTemplate, []byte(text), filename, hcl.InitialPos); diags != nil {
					diags[0].Subject = at(start).Ptr()
					return diags
				}
			}
		}
	}
	return nil
}
